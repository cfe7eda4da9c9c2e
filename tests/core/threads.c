/* Threads: every task runs once, within the limit, and no core idles while work is left. */
#include "fixtures.h"

#include "base/scope.h"
#include "host/blas.h"
#include "study/workers.h"

#include <dlfcn.h>
#include <unistd.h>

typedef struct {
    atomic_long visits[40], running, most;
    long company; /* the last tasks wait until this many run at once */
    int64_t first_to_wait;
} census;

static ew_status count_in(const ew_host *host, void *context, int64_t index) {
    (void)host;
    census *seen = context;
    seen->visits[index]++;
    const long now = ++seen->running;
    for (long most = seen->most; most < now;)
        atomic_compare_exchange_weak(&seen->most, &most, now);
    usleep(seen->company ? 20000 : 1000);
    for (int i = 0; index >= seen->first_to_wait && seen->most < seen->company && i < 20000; i++)
        usleep(1000);
    seen->running--;
    return EW_OK;
}

Test(threads, each_task_runs_once_and_a_limit_below_or_above_the_cores_holds) {
    for (int64_t limit = 1; limit <= 5; limit++) {
        pool_set_limit(&runtime_of(test_host())->threads, limit);
        for (int64_t count = 0; count < 12; count++) {
            census seen = {0};
            cr_assert_eq(test_host()->parallel(test_host(), count, count_in, &seen), EW_OK);
            for (int64_t i = 0; i < EW_COUNT(seen.visits); i++)
                cr_assert_eq(seen.visits[i], i < count);
            cr_assert_leq(seen.most, limit == available_cores() ? 2 * limit - 1 : limit);
        }
    }
}

Test(threads, a_task_left_over_joins_the_last_round) {
    const int64_t cores = available_cores();
    if (cores < 2 || cores > 16)
        cr_skip_test("it needs from 2 to 16 cores");
    pool_set_limit(&runtime_of(test_host())->threads, cores);
    census seen = {.company = cores + 1, .first_to_wait = cores};
    cr_assert_eq(test_host()->parallel(test_host(), 2 * cores + 1, count_in, &seen), EW_OK);
    cr_assert_eq(seen.most, cores + 1);
}

Test(threads, a_serial_openblas_is_never_called_from_two) {
    pool_set_limit(&runtime_of(test_host())->threads, 4);
    component(build_path("tests/core/serial_blas.so"), NULL);
    census seen = {0};
    cr_assert_eq(test_host()->parallel(test_host(), 30, count_in, &seen), EW_OK);
    cr_assert_eq(seen.most, 1);
    assert_contains(all_messages(), "libopenblas0-pthread");
}

static int openmp_threads(void) {
    int (*get)(void);
    *(void **)&get =
        dlsym(dlopen(build_path("tests/core/openmp_blas.so"), RTLD_NOW), "omp_get_max_threads");
    return get();
}

static ew_status count_in_with_one_thread(const ew_host *host, void *context, int64_t index) {
    return openmp_threads() == 1 ? count_in(host, context, index) : EW_FAILED;
}

Test(threads, an_openmp_openblas_is_held_to_one_in_every_thread) {
    pool_set_limit(&runtime_of(test_host())->threads, 3);
    component(build_path("tests/core/openmp_blas.so"), NULL);
    census seen = {.company = 3};
    cr_assert_eq(test_host()->parallel(test_host(), 3, count_in_with_one_thread, &seen), EW_OK);
    cr_assert_eq(seen.most, 3);
    blas_release(test_host());
    cr_assert_eq(openmp_threads(), 8);
}

Test(threads, the_program_holds_openblas_to_one_and_leaves_the_users_variables) {
    write_data(50, 1);
    const char *study = write_study(text("models: {a: %s}", faulty("fault: threads")));
    unsetenv("OPENBLAS_NUM_THREADS");
    unsetenv("OMP_NUM_THREADS");
    assert_contains(ELSEWISE("run", study, "--out", scratch("unset")).err, "OpenBLAS has 1,");
    setenv("OMP_NUM_THREADS", "3", 1);
    assert_contains(ELSEWISE("run", study, "--out", scratch("set")).err,
                    "OpenBLAS has 1, and OMP_NUM_THREADS is 3");
}

static ew_status add_index(const ew_host *host, void *total, int64_t index) {
    *(atomic_long *)total += index;
    return index == 3 ? host->parallel(host, 3, add_index, total) : EW_OK;
}

Test(threads, many_short_nested_batches_lose_no_task) {
    pool_set_limit(&runtime_of(test_host())->threads, 4);
    for (int batch = 0; batch < 5000; batch++) {
        atomic_long total = 0;
        if (batch % 50 == 0)
            usleep(150 + batch / 50); /* about as long as a thread lingers */
        if (test_host()->parallel(test_host(), 5, add_index, &total) != EW_OK || total != 13)
            cr_assert_fail("batch %d adds up to %ld", batch, (long)total);
    }
}

/* Task 0 ends at once. Task 1 succeeds when it finds that it has two threads. */
static ew_status wait_for_a_thread(const ew_host *host, void *context, int64_t index) {
    (void)context;
    census seen = {0};
    for (int i = 0; index == 1 && seen.most < 2 && i < 5000; i++)
        EW_TRY(host->parallel(host, 2, count_in, &seen));
    return index == 0 || seen.most == 2 ? EW_OK : EW_FAILED;
}

static void count_success(void *successes, const task_outcome *ended) {
    *(int *)successes += ended->status == EW_OK;
}

Test(threads, a_finished_workers_core_goes_to_one_that_still_runs) {
    int successes = 0;
    const worker_plan plan = {.count = 2,
                              .cores = 2,
                              .context = &successes,
                              .work = wait_for_a_thread,
                              .finish = count_success};
    cr_assert_eq(run_workers(test_host(), &plan), EW_OK);
    cr_assert_eq(successes, 2);
}
