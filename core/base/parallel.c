#include "base/parallel.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_HELPERS = 255 };

static atomic_long own_limit = 1, busy_threads = 1;
static const atomic_long *thread_limit = &own_limit;
static int64_t core_count = 1;

typedef struct {
    const ew_host *host;
    ew_task *task;
    void *context;
    int64_t count;
    atomic_long next;
    atomic_bool shared; /* among several threads */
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

void follow_thread_limit(const atomic_long *threads) {
    thread_limit = threads;
    core_count = available_cores();
}

void set_thread_limit(int64_t threads) {
    own_limit = threads;
    follow_thread_limit(&own_limit);
}

static bool claim_thread(void) {
    long busy = busy_threads;
    while (busy < *thread_limit)
        if (atomic_compare_exchange_weak(&busy_threads, &busy, busy + 1))
            return true;
    return false;
}

static void run_task(batch *work, int64_t index) {
    if (index >= work->count || work->status != EW_OK)
        return;
    ew_status none = EW_OK;
    const ew_status status = work->task(work->host, work->context, index);
    atomic_compare_exchange_strong(&work->status, &none, status);
}

static void *run_one(void *argument) {
    batch *work = argument;
    run_task(work, work->next++);
    return NULL;
}

/* Five equal tasks on two cores would take three rounds, the last with a core idle. So the tasks
 * that would wait for the last round start now, and the system shares the cores among them. That is
 * safe only if the limit covers every core, since otherwise they would exceed it. */
static int64_t stragglers(const batch *work, int64_t index) {
    const bool last_round = work->count > core_count && index == work->count - core_count;
    return last_round && work->shared && *thread_limit == core_count ? core_count - 1 : 0;
}

static bool run_next(batch *work) {
    const int64_t index = work->next++;
    pthread_t guests[MOST_HELPERS];
    int started = 0;
    for (int64_t left = stragglers(work, index); left > 0 && started < MOST_HELPERS; left--)
        started += pthread_create(&guests[started], NULL, run_one, work) == 0;
    run_task(work, index);
    for (int i = 0; i < started; i++)
        pthread_join(guests[i], NULL);
    return work->next < work->count && work->status == EW_OK;
}

static void *help(void *work) {
    while (run_next(work))
        continue;
    busy_threads--;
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
            work.shared = true;
            if (pthread_create(&helpers[hired], NULL, help, &work) == 0)
                hired++;
            else
                busy_threads--;
        }
    } while (run_next(&work));

    /* While this thread only waits, tasks nested in the helpers may use its core. */
    busy_threads -= hired > 0;
    for (int i = 0; i < hired; i++)
        pthread_join(helpers[i], NULL);
    busy_threads += hired > 0;
    return work.status;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
