/* Counter-based random numbers (Philox): a stream depends on its seed and nothing else. */
#ifndef ELSEWISE_SDK_RANDOM_H
#define ELSEWISE_SDK_RANDOM_H

#include <elsewise/data.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A stream. Copy it freely; its members are private. */
typedef struct {
    uint64_t key, counter, spare_bits;
    double spare_normal;
    uint8_t has_spare_bits, has_spare_normal;
} ew_random;

ew_random ew_random_from(uint64_t seed);

/* An independent seed for the `index`th part of a job: a chain, a fold, a draw. */
uint64_t ew_seed_part(uint64_t seed, uint64_t index);

/* A seed that follows a row's covariates, wherever the row stands in its batch. */
uint64_t ew_seed_row(uint64_t seed, const ew_rows *rows, int64_t row);

uint64_t ew_random_bits(ew_random *random);
double ew_random_uniform(ew_random *random); /* strictly between 0 and 1 */
double ew_random_normal(ew_random *random);
double ew_random_gamma(ew_random *random, double shape);   /* of scale 1 */
int64_t ew_random_below(ew_random *random, int64_t limit); /* 0 to limit - 1 */
void ew_random_shuffle(ew_random *random, int64_t *items, int64_t count);

/* Fills `order` with 0 to count - 1, shuffled. */
void ew_random_order(ew_random *random, int64_t *order, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
