/* A small study in memory, whose effect is 1 + age. */
#ifndef TESTS_LIBRARY_PEOPLE_H
#define TESTS_LIBRARY_PEOPLE_H

#include <elsewise/elsewise.h>

enum { MOST_PEOPLE = 400 };

typedef struct {
    double age[MOST_PEOPLE], taken[MOST_PEOPLE], wage[MOST_PEOPLE];
    const char *town[MOST_PEOPLE];
    ew_frame_column columns[4];
    ew_frame frame;
} people;

const ew_frame *make_people(people *made, int count);

/* A pipeline on them, less its models. */
#define ON_PEOPLE "version: 1\ndataset: {use: csv, with: {treatment: taken, outcome: wage}}\n"

/* A hash of every name and cell. */
uint64_t frame_hash(const ew_frame *frame);
uint64_t text_hash(const char *text);

#endif
