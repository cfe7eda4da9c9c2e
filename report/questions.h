/* Questions about the data: those that stand in the answer's place, and the audit of the rest. */
#ifndef REPORT_QUESTIONS_H
#define REPORT_QUESTIONS_H

#include "report/subject.h"

void state_open_questions(const page *out, const subject *topic); /* also for the terminal */
void write_settled_questions(const page *out, const subject *topic);

#endif
