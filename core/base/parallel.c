#include "base/parallel.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_HELPERS = 255 };

static atomic_long idle_threads;

typedef struct {
    const ew_host *host;
    ew_task *task;
    void *context;
    int64_t count;
    atomic_long next;
    _Atomic ew_status status;
} batch;

static int64_t quota_cores(void) {
    char line[64] = "", *end;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return INT64_MAX;
    const bool read = fgets(line, sizeof line, file);
    fclose(file);
    const double quota = strtod(line, &end), period = strtod(end, NULL);
    return read && quota > 0 && period > 0 ? (int64_t)ceil(quota / period) : INT64_MAX;
}

int64_t available_cores(void) {
    cpu_set_t allowed;
    const int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    const int64_t quota = quota_cores();
    return cores < quota ? cores : quota;
}

void set_thread_limit(int64_t threads) {
    idle_threads = threads - 1;
}

static bool claim_thread(void) {
    long idle = idle_threads;
    while (idle > 0)
        if (atomic_compare_exchange_weak(&idle_threads, &idle, idle - 1))
            return true;
    return false;
}

static bool run_next(batch *work) {
    const int64_t index = work->next++;
    if (index >= work->count || work->status != EW_OK)
        return false;
    ew_status none = EW_OK;
    const ew_status status = work->task(work->host, work->context, index);
    atomic_compare_exchange_strong(&work->status, &none, status);
    return true;
}

static void *help(void *work) {
    while (run_next(work))
        continue;
    idle_threads++;
    return NULL;
}

ew_status run_parallel(const ew_host *host, int64_t count, ew_task *task, void *context) {
    batch work = {.host = host, .task = task, .context = context, .count = count};
    pthread_t helpers[MOST_HELPERS];
    int hired = 0;
    /* Hire before every task: a thread that was busy elsewhere may have come free. */
    do {
        for (int64_t waiting = count - work.next - 1;
             waiting > 0 && hired < MOST_HELPERS && claim_thread(); waiting--) {
            if (pthread_create(&helpers[hired], NULL, help, &work) == 0)
                hired++;
            else
                idle_threads++;
        }
    } while (run_next(&work));

    /* While this thread only waits, tasks nested in the helpers may use its core. */
    idle_threads += hired > 0;
    for (int i = 0; i < hired; i++)
        pthread_join(helpers[i], NULL);
    idle_threads -= hired > 0;
    return work.status;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
