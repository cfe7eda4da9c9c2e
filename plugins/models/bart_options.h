/* The options that `bart` and `dbarts` share, so that one `with` serves both. */
#ifndef MODELS_BART_OPTIONS_H
#define MODELS_BART_OPTIONS_H

#include <elsewise/plugin.h>

enum { EW_BART_CUTS = 255 };

typedef struct {
    int64_t trees, burn_in, kept, thin, chains, cuts;
    double base, power, k, noise_df, noise_quantile;
    int32_t spacing; /* 1 for quantiles */
} ew_bart_options;

/* Lines of an option table, for settings with an ew_bart_options named `bart`. */
// clang-format off
#define EW_BART_OPTIONS(settings)                                                                  \
    {"trees", EW_INTEGER(settings, bart.trees), .fallback = "200", .low = 1, .high = 10000,        \
     .help = "Trees in the sum"},                                                                  \
    {"burn_in", EW_INTEGER(settings, bart.burn_in), .fallback = "100", .low = 0, .high = 1e6,      \
     .help = "Sweeps of each chain before any is kept"},                                           \
    {"kept", EW_INTEGER(settings, bart.kept), .fallback = "1000", .low = 1, .high = 1e6,           \
     .help = "Posterior draws kept from each chain"},                                              \
    {"thin", EW_INTEGER(settings, bart.thin), .fallback = "1", .low = 1, .high = 1000,             \
     .help = "Sweeps from one kept draw to the next"},                                             \
    {"chains", EW_INTEGER(settings, bart.chains), .fallback = "1", .low = 1, .high = 256,          \
     .help = "Independent chains, whose draws are pooled"},                                        \
    {"cuts", EW_INTEGER(settings, bart.cuts), .fallback = "100", .low = 1, .high = EW_BART_CUTS,   \
     .help = "Cut points in each column"},                                                         \
    {"spacing", EW_CHOICE(settings, bart.spacing), .fallback = "uniform",                          \
     .choices = "uniform|quantile", .help = "Where cut points go; quantile suits skewed columns"}, \
    {"base", EW_REAL(settings, bart.base), .fallback = "0.95", .low = 0.001, .high = 0.999,        \
     .help = "A node splits with prior chance base * (1 + depth)^-power"},                         \
    {"power", EW_REAL(settings, bart.power), .fallback = "2", .low = 0.01, .high = 10,             \
     .help = "See base"},                                                                          \
    {"k", EW_REAL(settings, bart.k), .fallback = "2", .low = 0.01, .high = 100,                    \
     .help = "Prior standard deviations from the middle of the outcome's range to its ends"},      \
    {"noise_df", EW_REAL(settings, bart.noise_df), .fallback = "3", .low = 1, .high = 100,         \
     .help = "Degrees of freedom of the prior on the noise"},                                      \
    {"noise_quantile", EW_REAL(settings, bart.noise_quantile), .fallback = "0.9", .low = 0.001,    \
     .high = 0.999, .help = "Prior chance that the noise is less than a linear model's"}
// clang-format on

#endif
