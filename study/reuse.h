/* Telling the user what a study takes from its results folder, and why not the rest. */
#ifndef STUDY_REUSE_H
#define STUDY_REUSE_H

#include "study/plan.h"

/* For entries that have runs to do. Call it before study.json is replaced. */
void explain_reuse(const ew_host *parent, const char *out, const manifest *now,
                   const study_entry *const *entries, int64_t count);

#endif
