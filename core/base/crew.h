/* Threads that linger for a moment after a job. Starting one takes about as long as a short job, so
 * work that comes in quick succession reuses them. */
#ifndef CORE_BASE_CREW_H
#define CORE_BASE_CREW_H

#include <semaphore.h>
#include <stdbool.h>

typedef struct {
    void (*work)(void *argument);
    void *argument;
    sem_t done; /* posted by each thread that has run the job */
} crew_job;

/* Runs the job on one more thread. False if there is none to be had. */
bool crew_start(crew_job *job);

/* Waits for that many of the job's threads. */
void crew_wait(crew_job *job, int count);

#endif
