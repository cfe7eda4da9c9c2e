/* A plugin that seems to have loaded an OpenMP build of OpenBLAS, on a machine of eight cores. */
#include "faulty.c" // NOLINT(bugprone-suspicious-include)

int omp_get_max_threads(void);
void omp_set_num_threads(int threads);

static _Thread_local int own_threads = 8;

__attribute__((visibility("default"))) int openblas_get_parallel(void) {
    return 2;
}

__attribute__((visibility("default"))) int omp_get_max_threads(void) {
    return own_threads;
}

__attribute__((visibility("default"))) void omp_set_num_threads(int threads) {
    own_threads = threads;
}
