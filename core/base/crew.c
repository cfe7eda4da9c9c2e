#include "base/crew.h"

#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

enum { MOST_THREADS = 1024 };
static const double linger_seconds = 200e-6;

/* Each holds NULL if it has no thread, `lingering` if its thread is free, or the thread's job. */
typedef _Atomic(crew_job *) post;
static post posts[MOST_THREADS];
static atomic_int posts_used;
static crew_job lingering;

static bool replace(post *place, crew_job *from, crew_job *to) {
    return atomic_compare_exchange_strong(place, &from, to);
}

static void *serve(void *argument) {
    post *place = argument;
    do {
        crew_job *job = *place;
        job->work(job->argument);
        *place = &lingering;
        sem_post(&job->done);
        const double deadline = seconds_now() + linger_seconds;
        while (*place == &lingering && seconds_now() < deadline)
            sched_yield();
    } while (!replace(place, &lingering, NULL));
    return NULL;
}

static bool start_thread(post *place) {
    pthread_t thread;
    const bool started = pthread_create(&thread, NULL, serve, place) == 0;
    if (started)
        pthread_detach(thread);
    else
        *place = NULL;
    return started;
}

bool crew_start(crew_job *job) {
    for (int i = 0; i < posts_used; i++)
        if (replace(&posts[i], &lingering, job))
            return true;
    for (int i = 0; i < MOST_THREADS; i++) {
        if (!replace(&posts[i], NULL, job))
            continue;
        if (i >= posts_used)
            posts_used = i + 1; /* only a hint, so a race does no harm */
        return start_thread(&posts[i]);
    }
    return false;
}

void crew_wait(crew_job *job, int count) {
    const double deadline = count > 0 ? seconds_now() + linger_seconds : 0;
    while (count > 0) {
        if ((seconds_now() < deadline ? sem_trywait : sem_wait)(&job->done) == 0)
            count--;
        else
            sched_yield();
    }
}
