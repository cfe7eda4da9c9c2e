/* The estimates, sentences and plots of a synthetic control. */
#ifndef PANEL_TWIN_REPORT_H
#define PANEL_TWIN_REPORT_H

#include "panel.h"
#include "twin.h"

typedef struct {
    writer *out;
    double level;
    const panel *data;
    const int32_t *units; /* the panel's, in the order of the study's outcomes */
    const twin_study *study;
    twins fitted;
    placebos tried;
} twin_report;

ew_status tell_twins(const twin_report *report);

#endif
