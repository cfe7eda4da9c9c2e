#ifndef TESTS_NN_PLAIN_H
#define TESTS_NN_PLAIN_H

#include "nn/kernels.h"

/* Each kernel as the simplest loop that does its job. */
extern const ew_kernels plain_kernels;

#endif
