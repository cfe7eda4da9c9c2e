/* Trying a file as a new user would, with `init` and then `run`, and reading what they say. */
#ifndef TESTS_CASES_TRIAL_H
#define TESTS_CASES_TRIAL_H

#include "study.h"

#include <stdbool.h>

enum { MOST_READINGS = 64 };

typedef struct {
    double value, low, high; /* NAN if there is no estimate */
} interval;

/* A line of questions.csv. */
typedef struct {
    const char *check, *column, *question, *setting;
    bool decisive;
    interval effect;
} reading;

typedef struct {
    const char *dataset; /* the pipeline, up to the end of its dataset's options */
    const char *results;
    const char *summary, *messages, *warnings;
    interval effect, withheld;
    int reading_count;
    reading readings[MOST_READINGS];
} trial;

/* What `init` proposes for a file with `t` and `y`, without the models. `flag` may be NULL. */
const char *proposed(const char *path, const char *flag, const char *value);

/* As if typed among the dataset's options, in place of any of the same names. `settings` is as in
 * "cluster: [a, b], strays: keep". */
const char *with_settings(const char *dataset, const char *settings);

/* `rest` is more of the pipeline. */
trial try_dataset(const char *dataset, const char *rest);

trial try_file(const char *path);
trial try_quickly(const char *path); /* with linear helpers, which suit the plain study */
trial try_settings(const char *path, const char *settings);

/* From estimates.csv, as in "aipw,*,*,1,all,effect". */
interval estimate_of(const trial *tried, const char *pattern);

/* The first reading with just that setting, which must exist. */
const reading *reading_with(const trial *tried, const char *setting);

/* What `predict` prints for the rows in a file. */
const char *predicted(const trial *tried, const char *path);

/* The cells of a line of CSV. Gives the next line. */
const char *split_line(const char *line, const char **cells, int count);

/* The interval is narrower than `widest`, and holds the truth if it is half as wide again: so many
 * are tested that some would miss by chance. */
void assert_near(interval found, double truth, double widest);

/* An answer, with no decisive question. */
void assert_answers(const trial *tried, double truth, double widest);

/* No answer, and a decisive question of which `setting` is a reading. Gives its effect. */
interval assert_asks(const trial *tried, const char *setting);

/* Neither a question, decisive or not, nor a warning. */
void assert_silent(const trial *tried);

#endif
