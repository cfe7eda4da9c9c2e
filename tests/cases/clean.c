/* Files with nothing wrong. */
#include "study.h"

static int outcome_form;

static const char *clean(person *who) {
    ew_random *random = who->random;
    const long age = 18 + ew_random_below(random, 70), town = ew_random_below(random, 9);
    const double income = exp(10 + who->b), y = who->y + sin(age / 10.0) + trait_of((int)town, 0);
    const double spent = chosen(random, -1.5) * exp(3 + ew_random_normal(random));
    const double outcomes[] = {y, round(3 * y) / 10, y > 1, round(exp(2 + y / 2)),
                               chosen(random, -1) * exp(y / 2)};
    const char *lab = chosen(random, -3) ? "" : text("%.1f", 5 + ew_random_normal(random));
    return text("%d,%.3f,%ld,%.0f,town %c,%.2f,%s,%ld,%d,%.2f", who->row + 1, who->a, age, income,
                (char)('A' + town), spent, lab, 1 + ew_random_below(random, 5), who->t,
                outcomes[outcome_form]);
}

Test(clean, studies_raise_no_alarm) {
    for (int seed = 0; seed < 50; seed++) {
        outcome_form = seed % 5;
        const int rows = (int)lround(100 * pow(50, seed / 49.0));
        const char *path =
            write_study("id,a,age,income,town,spent,lab,rating,t,y", rows, seed, clean);
        const outcome done = ELSEWISE("init", path, "--treatment", "t", "--outcome", "y");
        cr_assert(done.status == 0 && !strstr(done.err, "warning") && !strstr(done.out, "cluster:"),
                  "seed %d: %s", seed, done.err);
    }
}

static int is_reversed;

static const char *in_either_order(person *who) {
    const char *a = text("%.3f", who->a), *b = text("%.3f", who->b),
               *town = who->row % 3 ? "Rome" : "Oslo";
    const char *near_a = text("%.3f", who->a + ew_random_normal(who->random) / 10);
    return is_reversed ? text("%.3f,%d,%s,%s,%s,%s", who->y, who->t, town, near_a, b, a)
                       : text("%s,%s,%s,%s,%d,%.3f", a, b, near_a, town, who->t, who->y);
}

Test(clean, the_order_of_the_columns_does_not_move_the_answer) {
    const trial forward = try_file(write_study("a,b,c,town,t,y", 400, 0, in_either_order));
    is_reversed = 1;
    const trial backward = try_file(write_study("y,t,town,c,b,a", 400, 0, in_either_order));
    cr_assert_float_eq(forward.effect, backward.effect, 1e-6, "%.9g and %.9g", forward.effect,
                       backward.effect);
}
