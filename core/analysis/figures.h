/* Numbers that run.json keeps only so that the report can draw them. */
#ifndef CORE_ANALYSIS_FIGURES_H
#define CORE_ANALYSIS_FIGURES_H

#include <jansson.h>
#include <stdint.h>

/* Tables and metrics cover every arm, and plots the first few. */
enum { MOST_PLOTTED_EFFECTS = 6 };

/* A new number of six significant digits, or null if it is not finite. */
json_t *figure(double value);
json_t *figures(const double *values, int64_t count);

/* NAN for anything but a number. */
double figure_value(const json_t *json);

#endif
