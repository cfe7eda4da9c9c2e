/* Distribution functions, against R's qt, qnorm, qchisq and pf. */
#include "support/support.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>

static void expect_digits(double value, double expected, double relative_error) {
    cr_expect_leq(fabs(value / expected - 1), relative_error, "%.14g is not %.14g", value,
                  expected);
}

Test(distributions, students_quantiles_at_whole_and_fractional_degrees) {
    static const double cases[][3] = {
        {0.975, 1, 12.706204736175},        {0.975, 1.2, 8.6488265107489},
        {0.9995, 1.5, 82.847446703664},     {0.975, 2, 4.3026527297495},
        {0.975, 2.5, 3.5746548420037},      {0.95, 9, 1.8331129326562},
        {0.995, 30, 2.7499956535672},       {0.6, 49.5, 0.25471304406117},
        {1e-10, 3.7, -622.75080251688},     {0.9995, 999.5, 3.3002875419556},
        {0.9995, 1000, 3.3002826484239},    {0.01, 1e6, -2.3263516031208},
        {0.975, INFINITY, 1.9599639845401}, {0.9, 0.3, 64.786545637098}};
    for (int64_t i = 0; i < EW_COUNT(cases); i++)
        expect_digits(ew_student_quantile(cases[i][0], cases[i][1]), cases[i][2], 1e-10);
    expect_digits(ew_student_half_width(0.9, 9), 1.8331129326562, 1e-10);
    cr_expect(ew_student_quantile(0.5, 3) == 0 && ew_student_quantile(1, 3) == INFINITY);
}

Test(distributions, normal_quantiles) {
    static const double cases[][2] = {{1e-100, -21.273453560965}, {1e-9, -5.9978070150077},
                                      {0.025, -1.9599639845401},  {0.4999, -0.00025066283008801},
                                      {0.9, 1.2815515655446},     {0.999999, 4.7534243088171}};
    for (int64_t i = 0; i < EW_COUNT(cases); i++)
        expect_digits(ew_normal_quantile(cases[i][0]), cases[i][1], 1e-11);
    cr_expect(ew_normal_quantile(0.5) == 0 && ew_normal_quantile(0) == -INFINITY);
}

Test(distributions, chi_squared_quantiles) {
    static const double cases[][3] = {{0.1, 3, 0.58437437415518},   {0.01, 0.5, 1.3499395859117e-8},
                                      {0.99, 1, 6.6348966010212},   {0.5, 10.5, 9.8413872000696},
                                      {0.1, 100, 82.358135812357},  {0.1, 400, 364.20742523537},
                                      {0.999, 1e5, 101387.69553253}};
    for (int64_t i = 0; i < EW_COUNT(cases); i++)
        expect_digits(ew_chi_squared_quantile(cases[i][0], cases[i][1]), cases[i][2], 1e-9);
}

Test(distributions, tails_of_f) {
    static const double cases[][4] = {
        {4, 1, 1.5, 0.22418833035605},       {0.2, 3, 10, 0.89401811142072},
        {2.5, 7, 33.3, 0.035231441824297},   {50, 2, 200, 2.4596544265799e-18},
        {1.1, 500, 2000, 0.084644235438636}, {3, 4, 20000, 0.017373578912578}};
    for (int64_t i = 0; i < EW_COUNT(cases); i++)
        expect_digits(ew_f_tail(cases[i][0], cases[i][1], cases[i][2]), cases[i][3], 1e-9);
    expect_digits(ew_f_tail(3, 4, INFINITY), 0.017351265236665, 1e-6);
    cr_expect(ew_f_tail(0, 2, 5) == 1 && ew_f_tail(INFINITY, 2, 5) == 0);
}
