/* Who was treated at the cutoff: what the user said, checked against the rows. */
#ifndef DISCONTINUITY_ASSIGNMENT_H
#define DISCONTINUITY_ASSIGNMENT_H

#include "../wording.h"
#include "bandwidth.h"

enum { AT_OR_ABOVE, ONLY_ABOVE, AT_OR_BELOW, ONLY_BELOW };

typedef struct {
    const char *running, *cutoff;
    int32_t treated_side;
    double bandwidth;
} settings;

typedef struct {
    const settings *asked;
    const ew_data *data;
    const ew_role_column *running;
    double cutoff;
    lineup all, rows; /* every row with a score, and those that also have an outcome */
    int side_at_cutoff;
    variables given; /* of `rows`. Without a treatment's column, it is 1 on the treated side */
} assignment;

static inline bool names_treatment(const ew_schema *schema) {
    return !schema->treatment_column || *schema->treatment_column;
}

ew_status validate_assignment(writer *out, const settings *asked, const ew_data *data);
ew_status read_assignment(writer *out, const settings *asked, const ew_data *data,
                          assignment *rule);

/* Whether the side alone decides the treatment of these rows. */
bool is_sharp(const assignment *rule, span among);

/* Whether the rows at the cutoff are clearly treated as those on the other side are. */
bool misplaces_ties(const assignment *rule);

/* As in "at or above 50". */
const char *side_words(writer *out, const assignment *rule, int side);

#endif
