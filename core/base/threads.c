#include "base/threads.h"

#include <locale.h>
#include <math.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

static const double idle_seconds = 200e-6, poll_seconds = 0.02;

/* A batch that reaches its last round sooner than this has tasks too short to share out. */
static const double brief_seconds = 0.01;

typedef struct thread_job {
    void (*work)(void *argument);
    void *argument;
    sem_t done; /* posted by each thread that has run the job */
} thread_job;

typedef struct {
    thread_pool *pool;
    const ew_host *host;
    ew_task *task;
    void *context;
    int64_t count;
    double started;
    atomic_long next;
    atomic_bool shared; /* among several threads */
    _Atomic ew_status status;
} batch;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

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

void pool_follow_limit(thread_pool *pool, const atomic_long *threads) {
    pool->limit = threads;
    pool->cores = available_cores();
}

void pool_set_limit(thread_pool *pool, int64_t threads) {
    pool->own_limit = threads;
    pool_follow_limit(pool, &pool->own_limit);
}

/* A slot whose thread waits for a job points to itself. */
static thread_job *idle(thread_slot *slot) {
    return (thread_job *)slot;
}

static bool replace(thread_slot *slot, thread_job *from, thread_job *to) {
    return atomic_compare_exchange_strong(&slot->job, &from, to);
}

static void *serve(void *argument) {
    thread_slot *slot = argument;
    slot->thread = pthread_self();
    slot->joinable = true;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    uselocale(plain);
    do {
        thread_job *job = slot->job;
        job->work(job->argument);
        slot->job = idle(slot);
        sem_post(&job->done);
        const double deadline = seconds_now() + idle_seconds;
        while (slot->job == idle(slot) && seconds_now() < deadline)
            sched_yield();
    } while (!replace(slot, idle(slot), NULL));
    freelocale(uselocale(LC_GLOBAL_LOCALE));
    return NULL;
}

static void join(thread_slot *slot) {
    if (slot->joinable)
        pthread_join(slot->thread, NULL);
    slot->joinable = false;
}

void pool_join(thread_pool *pool) {
    for (int i = 0; i < MOST_THREADS; i++)
        join(&pool->slots[i]);
}

/* Runs the job on one more thread. False if there is none to be had. */
static bool start_job(thread_pool *pool, thread_job *job) {
    for (int i = 0; i < pool->slots_used; i++)
        if (replace(&pool->slots[i], idle(&pool->slots[i]), job))
            return true;
    for (int i = 0; i < MOST_THREADS; i++) {
        thread_slot *slot = &pool->slots[i];
        if (!replace(slot, NULL, job))
            continue;
        if (i >= pool->slots_used)
            pool->slots_used = i + 1; /* only a hint, so a race does no harm */
        join(slot);
        if (pthread_create(&(pthread_t){0}, NULL, serve, slot) == 0)
            return true;
        slot->job = NULL;
        break;
    }
    return false;
}

static void wait_for(const ew_host *host, thread_job *job, int threads) {
    const double started = threads > 0 ? seconds_now() : 0;
    while (threads > 0) {
        const double now = seconds_now();
        const double until = now < started + idle_seconds ? 0 : now + poll_seconds;
        const struct timespec deadline = {(time_t)until, (long)(1e9 * fmod(until, 1))};
        if ((until > 0 ? sem_clockwait(&job->done, CLOCK_MONOTONIC, &deadline)
                       : sem_trywait(&job->done)) == 0)
            threads--;
        else if (until > 0)
            host->progress(host, NAN);
        else
            sched_yield();
    }
}

static bool claim_thread(thread_pool *pool) {
    long helping = pool->helping;
    while (pool->limit && !pool->forbidden && helping + 1 < *pool->limit)
        if (atomic_compare_exchange_weak(&pool->helping, &helping, helping + 1))
            return true;
    return false;
}

static void run_task(batch *work, int64_t index) {
    if (index >= work->count || work->status != EW_OK)
        return;
    ew_status none = EW_OK, status = work->host->progress(work->host, NAN);
    if (status == EW_OK)
        status = work->task(work->host, work->context, index);
    atomic_compare_exchange_strong(&work->status, &none, status);
}

static void hold_openmp(const thread_pool *pool) {
    if (pool->set_openmp_threads)
        pool->set_openmp_threads(1);
}

static void run_one(void *argument) {
    batch *work = argument;
    hold_openmp(work->pool);
    run_task(work, work->next++);
}

/* Five equal tasks on two cores would take three rounds, the last with a core idle. So the tasks
 * that would wait for the last round start now, and the system shares the cores among them. That is
 * safe only if the limit covers every core, since otherwise they would exceed it. */
static int64_t tasks_to_start_early(const batch *work, int64_t index) {
    const int64_t cores = work->pool->cores;
    if (index == 0 || index != work->count - cores || !work->shared || *work->pool->limit != cores)
        return 0;
    const bool brief = index >= cores && seconds_now() - work->started < brief_seconds;
    return brief ? 0 : cores - 1;
}

static bool run_next(batch *work) {
    const int64_t index = work->next++;
    thread_job early = {.work = run_one, .argument = work};
    sem_init(&early.done, 0, 0);
    int started = 0;
    for (int64_t left = tasks_to_start_early(work, index); left > 0; left--)
        started += start_job(work->pool, &early);
    run_task(work, index);
    wait_for(work->host, &early, started);
    return work->next < work->count && work->status == EW_OK;
}

static void help(void *argument) {
    batch *work = argument;
    hold_openmp(work->pool);
    while (run_next(work))
        continue;
    work->pool->helping--;
}

ew_status pool_run(thread_pool *pool, const ew_host *host, int64_t count, ew_task *task,
                   void *context) {
    batch work = {pool, host, task, context, count, .started = seconds_now()};
    thread_job helpers = {.work = help, .argument = &work};
    sem_init(&helpers.done, 0, 0);
    int started = 0;
    /* Look for threads before every task: one that was busy elsewhere may have come free. */
    do {
        for (int64_t left = count - work.next - 1; left > 0 && claim_thread(pool); left--) {
            work.shared = true;
            if (start_job(pool, &helpers))
                started++;
            else
                pool->helping--;
        }
    } while (run_next(&work));

    /* While this thread only waits, tasks nested in the helpers may use its core. */
    pool->helping -= started > 0;
    wait_for(host, &helpers, started);
    pool->helping += started > 0;
    return work.status;
}
