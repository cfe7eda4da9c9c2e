#include "base/parallel.h"

#include "base/crew.h"

#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

/* A batch that reaches its last round sooner than this has tasks too short to share out. */
static const double brief_seconds = 0.01;

static atomic_long own_limit = 1, busy_threads = 1;
static const atomic_long *thread_limit = &own_limit;
static int64_t core_count = 1;

typedef struct {
    const ew_host *host;
    ew_task *task;
    void *context;
    int64_t count;
    double started;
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

static void run_one(void *argument) {
    batch *work = argument;
    run_task(work, work->next++);
}

/* Five equal tasks on two cores would take three rounds, the last with a core idle. So the tasks
 * that would wait for the last round start now, and the system shares the cores among them. That is
 * safe only if the limit covers every core, since otherwise they would exceed it. */
static int64_t stragglers(const batch *work, int64_t index) {
    if (index == 0 || index != work->count - core_count || !work->shared ||
        *thread_limit != core_count)
        return 0;
    const bool brief = index >= core_count && seconds_now() - work->started < brief_seconds;
    return brief ? 0 : core_count - 1;
}

static bool run_next(batch *work) {
    const int64_t index = work->next++;
    crew_job guests = {.work = run_one, .argument = work};
    sem_init(&guests.done, 0, 0);
    int started = 0;
    for (int64_t left = stragglers(work, index); left > 0; left--)
        started += crew_start(&guests);
    run_task(work, index);
    crew_wait(&guests, started);
    return work->next < work->count && work->status == EW_OK;
}

static void help(void *work) {
    while (run_next(work))
        continue;
    busy_threads--;
}

ew_status run_parallel(const ew_host *host, int64_t count, ew_task *task, void *context) {
    batch work = {
        .host = host, .task = task, .context = context, .count = count, .started = seconds_now()};
    crew_job helpers = {.work = help, .argument = &work};
    sem_init(&helpers.done, 0, 0);
    int hired = 0;
    /* Hire before every task: a thread that was busy elsewhere may have come free. */
    do {
        for (int64_t waiting = count - work.next - 1; waiting > 0 && claim_thread(); waiting--) {
            work.shared = true;
            if (crew_start(&helpers))
                hired++;
            else
                busy_threads--;
        }
    } while (run_next(&work));

    /* While this thread only waits, tasks nested in the helpers may use its core. */
    busy_threads -= hired > 0;
    crew_wait(&helpers, hired);
    busy_threads += hired > 0;
    return work.status;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
