/* Holding today's output to what a release stored. */
#ifndef TESTS_SUPPORT_SAMPLES_H
#define TESTS_SUPPORT_SAMPLES_H

#include "support.h"

/* Each line of the file must be there, though new lines may have come between them. */
void expect_same_lines(const char *got, const char *path);

#endif
