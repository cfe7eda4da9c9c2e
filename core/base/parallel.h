/* The threads behind ew_host's `parallel`. */
#ifndef CORE_BASE_PARALLEL_H
#define CORE_BASE_PARALLEL_H

#include <elsewise/host.h>
#include <stdatomic.h>

/* The cores that this process may use, by its affinity and its control group. */
int64_t available_cores(void);

/* How many threads may work at once in this process. It starts at 1. */
void set_thread_limit(int64_t threads);

/* The same, where another process may raise the limit later. */
void follow_thread_limit(const atomic_long *threads);

ew_status run_parallel(const ew_host *host, int64_t count, ew_task *task, void *context);

double seconds_now(void);

#endif
