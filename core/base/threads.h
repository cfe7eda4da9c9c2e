/* The threads behind ew_host's `parallel`. */
#ifndef CORE_BASE_THREADS_H
#define CORE_BASE_THREADS_H

#include <elsewise/host.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MOST_THREADS = 1024 };

/* Starting a thread takes about as long as a short job, so one waits a moment for another job
 * before it ends. */
typedef struct {
    _Atomic(struct thread_job *) job; /* NULL if there is no thread */
    pthread_t thread;
    bool joinable;
} thread_slot;

/* Starts zeroed, with a limit of one thread. */
typedef struct {
    const atomic_long *limit;
    atomic_long own_limit, helping;
    int64_t cores;
    bool forbidden; /* a plugin's library is not safe to call from several threads */
    void (*set_openmp_threads)(int); /* if a library has them: each thread here is given one */
    atomic_int slots_used;
    thread_slot slots[MOST_THREADS];
} thread_pool;

/* The cores that this process may use, by its affinity and its control group. */
int64_t available_cores(void);

/* How many threads may work at once; the second where another process may raise it later. */
void pool_set_limit(thread_pool *pool, int64_t threads);
void pool_follow_limit(thread_pool *pool, const atomic_long *threads);

/* Asks `host->progress` before each task, and while it waits, whether to go on. */
ew_status pool_run(thread_pool *pool, const ew_host *host, int64_t count, ew_task *task,
                   void *context);

/* Waits until no thread is left. */
void pool_join(thread_pool *pool);

double seconds_now(void);

#endif
