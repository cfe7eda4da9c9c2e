/* Studies at a cutoff, run as a new user would: `init` with some flags, and then `run`. */
#ifndef TESTS_DISCONTINUITY_STUDY_H
#define TESTS_DISCONTINUITY_STUDY_H

#include "support/support.h"

#include <elsewise/estimator.h>
#include <elsewise/sdk/random.h>
#include <math.h>

/* A score that is uniform from 0 to 100, and two standard normals. */
typedef struct {
    int number;
    double score, trait, noise;
    ew_random *random;
} applicant;

typedef const char *line_writer(applicant who);

const char *write_applicants(const char *header, int rows, line_writer *write);

/* The columns score, t and y: t is whether the score is at least 50, and adds 2 to a curve. */
const char *sharp_rule(applicant who);

#define AT_50 "--outcome y --running score --cutoff 50"

/* `flags` are parted by spaces. Gives the outcome of `init` if that fails. */
outcome try_flags(const char *path, const char *flags);

/* The same, where it must succeed. */
outcome run_flags(const char *path, const char *flags);

/* These are about the last study. */
ew_estimate found_in(const char *group, const char *quantity);
#define found(quantity) found_in("all", (quantity))
const char *result_file(const char *name);

#endif
