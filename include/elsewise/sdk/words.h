/* What the words in a table's cells mean, as the reader understands them. */
#ifndef ELSEWISE_SDK_WORDS_H
#define ELSEWISE_SDK_WORDS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Whether `word` is in a list such as "yes|true", whatever its case. */
int ew_is_one_of(const char *word, const char *list);

int ew_means_missing(const char *word); /* in any column, as NA does */
int ew_means_unknown(const char *word); /* missing too, unless it is a covariate's level */

/* Those, and words such as "refused": missing among numbers. */
int ew_means_no_answer(const char *word);

/* 1 for true or yes, 0 for false or no, and otherwise -1. */
int ew_truth_of(const char *word);

/* The days since 1970 of a date written as YYYYMMDD, with any HH, MM and SS after it; or NAN. */
double ew_days_of_digits(double number);

#ifdef __cplusplus
}
#endif

#endif
