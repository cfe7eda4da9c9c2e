/* What the English in a column's name, or in an outcome's values, suggests. */
#ifndef SDK_TABLE_NAMES_H
#define SDK_TABLE_NAMES_H

typedef enum {
    EW_NAMES_NO_THING,
    EW_NAMES_PERSON, /* patient_id, customer, id */
    EW_NAMES_PLACE,  /* store, clinic_no, zip */
    EW_NAMES_GROUP,  /* school or class, which may also be an amount of schooling or a rank */
    EW_NAMES_OTHER,  /* order_id, rownames */
} ew_thing;

/* What the column's values would identify. */
ew_thing ew_thing_named(const char *name);

/* Whether one of its words is in a list such as "dose|arm". */
int ew_has_word(const char *name, const char *list);

/* Above 0 if the first seems measured later than the second, below 0 if earlier, or else 0. */
int ew_compare_times(const char *first, const char *second);

/* 1 for a thing to seek, such as "Alive" or "not readmitted", -1 for one to avoid, or else 0. */
int ew_goodness_of(const char *text);

#endif
