#include <elsewise/sdk/random.h>

#include <Random123/philox.h>
#include <math.h>
#include <string.h>

/* Streams and derived seeds use different counters, so that they never coincide. */
enum { STREAM = 0, DERIVED = 1 };

static philox4x32_ctr_t philox(uint64_t key, uint64_t counter, uint32_t purpose) {
    const philox4x32_ctr_t input = {{(uint32_t)counter, (uint32_t)(counter >> 32), purpose, 0}};
    const philox4x32_key_t halves = {{(uint32_t)key, (uint32_t)(key >> 32)}};
    return philox4x32(input, halves);
}

static uint64_t join(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

ew_random ew_random_from(uint64_t seed) {
    return (ew_random){.key = seed};
}

uint64_t ew_seed_part(uint64_t seed, uint64_t index) {
    const philox4x32_ctr_t block = philox(seed, index, DERIVED);
    return join(block.v[0], block.v[1]);
}

uint64_t ew_seed_row(uint64_t seed, const ew_rows *rows, int64_t row) {
    const int64_t width = rows->schema->feature_count;
    uint64_t digest = 0;
    for (int64_t j = 0; j < width; j++) {
        const float value = rows->covariates[row * width + j] + 0.0F; /* -0 becomes 0 */
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        digest = (digest + bits + 1) * 0x9E3779B97F4A7C15U;
        digest ^= digest >> 29;
    }
    return ew_seed_part(seed, digest);
}

uint64_t ew_random_bits(ew_random *random) {
    if (random->has_spare_bits) {
        random->has_spare_bits = 0;
        return random->spare_bits;
    }
    const philox4x32_ctr_t block = philox(random->key, random->counter++, STREAM);
    random->spare_bits = join(block.v[2], block.v[3]);
    random->has_spare_bits = 1;
    return join(block.v[0], block.v[1]);
}

double ew_random_uniform(ew_random *random) {
    return ((double)(ew_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* Marsaglia's polar method. */
double ew_random_normal(ew_random *random) {
    if (random->has_spare_normal) {
        random->has_spare_normal = 0;
        return random->spare_normal;
    }
    double u, v, radius;
    do {
        u = 2 * ew_random_uniform(random) - 1;
        v = 2 * ew_random_uniform(random) - 1;
        radius = u * u + v * v;
    } while (radius >= 1);
    const double factor = sqrt(-2 * log(radius) / radius);
    random->spare_normal = v * factor;
    random->has_spare_normal = 1;
    return u * factor;
}

/* Marsaglia and Tsang (2000), with their boost for shapes below 1. */
double ew_random_gamma(ew_random *random, double shape) {
    const double boost = shape < 1 ? pow(ew_random_uniform(random), 1 / shape) : 1;
    const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    for (;;) {
        const double z = ew_random_normal(random);
        const double root = 1 + z / sqrt(9 * d);
        const double v = root * root * root;
        if (v > 0 && log(ew_random_uniform(random)) < z * z / 2 + d * (1 - v + log(v)))
            return boost * d * v;
    }
}

int64_t ew_random_below(ew_random *random, int64_t limit) {
    return (int64_t)(ew_random_uniform(random) * (double)limit);
}

void ew_random_shuffle(ew_random *random, int64_t *items, int64_t count) {
    for (int64_t i = count - 1; i > 0; i--) {
        const int64_t other = ew_random_below(random, i + 1), item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
}

void ew_random_order(ew_random *random, int64_t *order, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        order[i] = i;
    ew_random_shuffle(random, order, count);
}
