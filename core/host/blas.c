#include "host/blas.h"

#include "base/scope.h"

#include <dlfcn.h>

enum { SERIAL_BUILD, PTHREAD_BUILD, OPENMP_BUILD };

void blas_adopt(const ew_host *host, void *library) {
    runtime *shared = runtime_of(host);
    int (*build_of)(void);
    *(void **)&build_of = dlsym(library, "openblas_get_parallel");
    if (!build_of)
        return;
    /* A serial build gives wrong numbers when two threads call it at once. */
    if (build_of() == SERIAL_BUILD) {
        shared->threads.forbidden = true;
        ew_log(host, EW_LOG_NOTE,
               "this OpenBLAS is a serial build, which is not safe in threads, so each run uses "
               "one core; install a threaded one (Debian: libopenblas0-pthread) for more speed");
        return;
    }
    /* An OpenMP build asks OpenMP at each call, and that keeps a number for every thread. */
    const bool openmp = build_of() == OPENMP_BUILD;
    blas_threads *blas = &shared->blas;
    *(void **)&blas->get =
        dlsym(library, openmp ? "omp_get_max_threads" : "openblas_get_num_threads");
    *(void **)&blas->set =
        dlsym(library, openmp ? "omp_set_num_threads" : "openblas_set_num_threads");
    if (openmp)
        shared->threads.set_openmp_threads = blas->set;
    blas_hold(host);
}

void blas_hold(const ew_host *host) {
    blas_threads *blas = &runtime_of(host)->blas;
    const int threads = blas->get && blas->set ? blas->get() : 1;
    if (threads == 1)
        return;
    blas->before = threads;
    blas->set(1);
}

void blas_release(const ew_host *host) {
    blas_threads *blas = &runtime_of(host)->blas;
    if (blas->before)
        blas->set(blas->before);
    blas->before = 0;
}
