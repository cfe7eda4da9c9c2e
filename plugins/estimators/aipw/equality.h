/* A test that several estimates have the same true value. */
#ifndef AIPW_EQUALITY_H
#define AIPW_EQUALITY_H

#include <elsewise/host.h>

typedef struct {
    int64_t count;
    const double *values, *degrees;
    double *covariance;    /* count x count, which the test spoils */
    double shared_degrees; /* of the clusters that they share; INFINITY if they are independent */
} estimate_set;

/* Gives NAN if there are too few clusters to tell. */
ew_status test_equality(const ew_host *host, const estimate_set *set, double *p_value);

#endif
