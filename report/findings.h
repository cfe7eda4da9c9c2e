/* Where on the page an estimator's findings and estimates belong. */
#ifndef REPORT_FINDINGS_H
#define REPORT_FINDINGS_H

#include "report/subject.h"

typedef LIST_OF(ew_finding) finding_list;

/* The finding's own topic, unless it is about an answer that the page does not lead with, or
 * it is another estimator's remark on one that is withheld. */
uint32_t topic_of(const subject *topic, const answer *given, const ew_finding *found);

/* Whether the table of average effects shows it. */
bool is_main_estimate(const subject *topic, const answer *given, const ew_estimate *own);

/* Copies of the distinct findings on a topic, from the model's evaluators and the other estimators.
 * Blocking ones stand at the top of the page instead, and silence the evaluators, who rely on what
 * they undermine. */
finding_list findings_on(const ew_host *host, const subject *topic, const featured_model *model,
                         uint32_t place);

void write_finding(const page *out, const ew_finding *found);

/* A paragraph for each. */
void write_findings(const page *out, const subject *topic, const featured_model *model,
                    uint32_t place);

#endif
