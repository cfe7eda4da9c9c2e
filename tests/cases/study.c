#include "study.h"

#include <time.h>

static int current_seed;

int coin(const person *who, double chance) {
    return ew_random_uniform(who->random) < chance;
}

int chosen(const person *who, double pull) {
    return coin(who, 1 / (1 + exp(-pull)));
}

int one_of(const person *who, int count) {
    return (int)ew_random_below(who->random, count);
}

double between(const person *who, double low, double high) {
    return low + (high - low) * ew_random_uniform(who->random);
}

double noise(const person *who) {
    return ew_random_normal(who->random);
}

double trait_of(int group, int trait) {
    ew_random random = ew_random_from(ew_seed_part(ew_seed_part(current_seed, trait), group));
    return ew_random_normal(&random);
}

const char *day_of(double days, const char *format) {
    const time_t seconds = 1420070400 + lround(86400 * days);
    struct tm calendar;
    char spelt[64];
    cr_assert(strftime(spelt, sizeof spelt, format, gmtime_r(&seconds, &calendar)));
    return text("%s", spelt);
}

const char *plain(person *who) {
    return text("%.3f,%.3f,%d,%.3f", who->a, who->b, who->t, who->y);
}

const char *with_more(const person *who, const char *cells) {
    return text("%.3f,%.3f,%s,%d,%.3f", who->a, who->b, cells, who->t, who->y);
}

const char *write_study(const char *header, int rows, int seed, row_writer *write) {
    const char *path = scratch("study.csv");
    ew_random random = ew_random_from(seed);
    current_seed = seed;
    FILE *file = fopen(path, "w");
    cr_assert(file);
    fprintf(file, "%s\n", header);
    for (int row = 0; row < rows; row++) {
        person who = {row, .random = &random};
        who.a = noise(&who);
        who.b = noise(&who);
        who.t = chosen(&who, who.a);
        who.y = 2 * who.t + who.a + who.b / 2 + noise(&who);
        fprintf(file, "%s\n", write(&who));
    }
    cr_assert_eq(fclose(file), 0);
    return path;
}
