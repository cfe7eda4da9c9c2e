/* Sorting rows or columns by a number. */
#ifndef ESTIMATORS_RANKED_H
#define ESTIMATORS_RANKED_H

#include <elsewise/sdk/statistics.h>
#include <stdlib.h>

typedef ew_ranked ranked;
#define sort_ranked ew_sort_ranked

#endif
