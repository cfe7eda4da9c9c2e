#include "traps.h"

enum { RISK, PULL };

/* "age,b,t,y" in a trial. */
static const char *in_trial(const person *who, int t, double y) {
    return text("%d,%.2f,%d,%.2f", 18 + one_of(who, 52), who->b, t, y);
}

static const char *subscriber(person *who) {
    const int t = coin(who, 0.5);
    const double lot = between(who, 0, 1);
    return in_trial(who, t, lot < (t ? 0.12 : 0.04) ? 99 : lot < (t ? 0.28 : 0.24) ? 29 : 0);
}
const trap annual_plan = {"age,b,t,y", 4000, subscriber, 6.76, 4};

static const char *client(person *who) {
    const int t = coin(who, 0.5);
    const double large = coin(who, t ? 0.012 : 0.002) ? between(who, 4000, 6000) : 0;
    return in_trial(who, t, large + (coin(who, 0.3) ? between(who, 20, 120) : 0));
}
const trap large_contracts = {"age,b,t,y", 4000, client, 50, 75};

static const char *claimant(person *who) {
    const int t = coin(who, 0.5);
    const double total = coin(who, t ? 0.002 : 0.01) ? between(who, 150e3, 350e3) : 0;
    return in_trial(who, t, total + (coin(who, 0.1) ? 1000 * exp(who->a / 2) : 0));
}
const trap total_losses = {"age,b,t,y", 5000, claimant, -2000, 3000};

static const char *shopper(person *who) {
    const int price = (int[]){10, 25, 99}[one_of(who, 3)], t = chosen(who, (price - 45) / 50.0);
    return text("%d,%s", price, in_trial(who, t, price / 20.0 + t + who->a));
}
const trap plan_price = {"price,age,b,t,y", 2000, shopper, 1, 0.25};

static const char *employee(person *who) {
    const double salary = exp(10.9 + 0.45 * who->a);
    const int tenure = one_of(who, 30);
    return text("%.0f,%d,%d,%.0f", salary, tenure, who->t, salary * (1.03 + who->b / 100));
}
const trap salary_before = {"salary_before,tenure,t,y", 2000, employee, 0, 400};

static const char *householder(person *who) {
    const int owner = who->a > 0, t = coin(who, 0.35 + 0.3 * owner);
    return text("%d,%s", owner, in_trial(who, t, owner ^ coin(who, 0.005)));
}
const trap owner_before = {"owner_before,age,b,t,y", 4000, householder, 0, 0.02};

static const char *pensioner(person *who) {
    const int group = one_of(who, 3), t = coin(who, group == 2 ? 0.985 : 0.01);
    return text("%s,%.1f,%d,%.3f", (const char *[]){"18-39", "40-64", "65+"}[group],
                26 + 4 * who->b, t, 4 * (group == 2) - t + who->a);
}
const trap age_group = {"age_group,bmi,t,y", 3000, pensioner, -1, 1};

static const char *school(person *who) {
    return text("%.0f,%.2f,%d,%.3f", exp(6.3 + 0.7 * who->a), 10 + 2 * who->b, who->t,
                2 * who->a + who->t + noise(who));
}
const trap student_num = {"student_num,funding,t,y", 600, school, 1, 0.5};

static const char *inpatient(person *who) {
    const int place = one_of(who, 20), t = coin(who, place % 2 ? 0.92 : 0.08);
    return text("H%02d,%d,%d,%.3f", place, 30 + one_of(who, 60), t,
                3 * (place % 2) + 0.3 * trait_of(place, RISK) - t + who->a);
}
const trap hospitals = {"hospital,age,t,y", 3000, inpatient, -1, 0.4};

static const char *sibling(person *who) {
    const double home = trait_of(who->row / 2, RISK);
    const int t = chosen(who, home);
    return text("f%d,%d,%d,%.3f", who->row / 2, 6 + one_of(who, 12), t, 1.5 * home + t + who->a);
}
const trap siblings = {"family,age,t,y", 1400, sibling, 1, 0.45};

static const char *admission(person *who) {
    const int day = one_of(who, 365), minute = one_of(who, 1440);
    const int odd = (minute < 420 || minute >= 1320) + (day % 7 == 2 || day % 7 == 3);
    const int t = chosen(who, 1.5 * odd - 1);
    return text("%s,%d,%d,%.3f", day_of(day + minute / 1440.0, "%F %T"), 20 + one_of(who, 70), t,
                2 * odd + t + who->a);
}
const trap night_shift = {"admitted,age,t,y", 2000, admission, 1, 0.28};

static const char *outpatient(person *who) {
    const char *lab = coin(who, 0.3) ? "" : text("%.3f", who->a);
    return text("%s,%s", lab, in_trial(who, who->t, 1.5 * who->a + who->t + noise(who)));
}
const trap missing_lab = {"lab,age,b,t,y", 2000, outpatient, 1, 0.32};

static const char *respondent(person *who) {
    const int rural = who->b > 0, t = chosen(who, who->a / 2);
    const double y = 3 * t * rural + who->a + noise(who);
    return text("%d,%.3f,%d,%.3f,%.1f", rural, who->a, t, y,
                (rural ? 200 : 1800) * between(who, 0.8, 1.2));
}
const trap survey_weight = {"rural,x,t,y,sampling_weight", 2000, respondent, 0.3, 0.32};

/* 30,000 people, in a row for each sex, region, band, arm and outcome. */
static const char *cell(person *who) {
    const int y = who->row % 2, t = who->row / 2 % 2, band = who->row / 4 % 4;
    const double treated = 0.3 + 0.3 * (band == 3), risk = 0.2 + 0.2 * (band == 3) + 0.05 * t;
    const double expected = 30000 / 32.0 * (t ? treated : 1 - treated) * (y ? risk : 1 - risk);
    return text(
        "%c,%c,%s,%d,%d,%.0f", "fm"[who->row / 64], "NSEW" [who->row / 16 % 4],
        (const char *[]) { "18-29", "30-44", "45-59", "60+" }[band], t, y,
        expected + sqrt(expected) * who->a);
}
const trap counted_rows = {"sex,region,band,t,y,count", 128, cell, 0.05, 0.023};

static const char *viewing(person *who) {
    const int customer = who->row / 40, show = 40 + who->row % 40;
    const int t = trait_of(customer, PULL) + trait_of(show, PULL) + who->b > 0;
    return text("c%d,s%d,%.3f,%d,%.3f", customer, show, who->a, t,
                t + who->a + trait_of(customer, RISK) + trait_of(show, RISK) + noise(who));
}
const trap crossed_clusters = {"customer,show,x,t,y", 1600, viewing, 1, 1.2};

static const char *visitor(person *who) {
    const int t = coin(who, 0.5), clicked = coin(who, 0.2 + 0.1 * t);
    return text("%d,%s", clicked,
                in_trial(who, t, clicked && coin(who, 0.3) ? between(who, 10, 90) : 0));
}
const trap funnel = {"clicked,age,b,t,y", 20000, visitor, 1.5, 0.9};
