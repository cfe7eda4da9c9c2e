/* The people of the simulated studies in Zou et al. (CLeaR 2023), section 6 and Appendices C and E:
 * Gaussian confounders, covariates that measure some of them, and flags assigned by a probit. */
#ifndef DATASETS_POPULATION_H
#define DATASETS_POPULATION_H

#include <elsewise/dataset.h>
#include <elsewise/sdk/random.h>

enum { EW_MOST_CONFOUNDERS = 32, EW_MOST_FLAGS = 256 };

/* The standard deviation of the noise in each flag's assignment. */
#define EW_ASSIGNMENT_NOISE 1.8

/* The first member of a world's settings. */
typedef struct {
    int64_t world, rows, test_rows, confounders, flags, measured, noise_columns;
    double sigma_x;
} ew_population_settings;

// clang-format off
#define EW_POPULATION_OPTIONS(row_count, confounder_count, flag_count, noise_count, sigma)         \
    {"world", EW_INTEGER(ew_population_settings, world), .fallback = "1", .low = 0, .high = 1e9,   \
     .help = "Which draw of the coefficients to use; all replicates share it"},                    \
    {"rows", EW_INTEGER(ew_population_settings, rows), .fallback = (row_count), .low = 10,         \
     .high = 1e8, .help = "People in the observational data"},                                     \
    {"test_rows", EW_INTEGER(ew_population_settings, test_rows), .fallback = "0", .low = 0,        \
     .high = 1e8, .help = "New people to predict for; 0 means as many as rows"},                   \
    {"confounders", EW_INTEGER(ew_population_settings, confounders), .fallback = (confounder_count),\
     .low = 1, .high = EW_MOST_CONFOUNDERS, .help = "Hidden confounders"},                         \
    {"treatments", EW_INTEGER(ew_population_settings, flags), .fallback = (flag_count), .low = 1,  \
     .high = EW_MOST_FLAGS, .help = "Flags in a bundle; 1 gives a treatment with two arms"},       \
    {"measured", EW_INTEGER(ew_population_settings, measured), .fallback = "3", .low = 0,          \
     .high = EW_MOST_CONFOUNDERS, .help = "Confounders that have a covariate (the paper's p1)"},   \
    {"noise_columns", EW_INTEGER(ew_population_settings, noise_columns),                           \
     .fallback = (noise_count), .low = 0, .high = 10000,                                           \
     .help = "Covariates that have nothing to do with treatment or outcome (p2)"},                 \
    {"sigma_x", EW_REAL(ew_population_settings, sigma_x), .fallback = (sigma), .low = 0,           \
     .high = 100, .help = "Standard deviation of the error in each measured confounder"}
// clang-format on

/* The expected outcome of a person with these confounders under these flags. */
typedef double ew_response(const void *world, const double *confounders, const int32_t *flags);

/* A person has correlated standard normal traits. A confounder is a trait plus noise of size
 * `sigma_z`, and its covariate is the same trait plus noise of size `sigma_x`. */
typedef struct {
    ew_population_settings settings;
    double trait_correlation, sigma_z;
    int64_t noise_blocks;     /* the noise columns fall into independent blocks */
    double noise_correlation; /* within a block */
    double *assignment;       /* flags x confounders; set by ew_population_begin */

    /* Optional: traits of another distribution, and what is added to each flag's score. */
    void (*draw_traits)(const void *world, ew_random *random, double *traits);
    const double *thresholds;

    ew_response *response;
    const void *world; /* passed to `response`, and kept as the data's state */
    uint32_t outcome_kind;
    double sigma_y;
} ew_population;

/* Checks the settings and draws the assignment. The world's other coefficients follow it in
 * `coefficients`. */
ew_status ew_population_begin(const ew_host *host, ew_population *population,
                              const ew_replicate *replicate, ew_random *coefficients);

/* Draws both splits, with their truth and the probes' targets `confounders` and `noise`. */
ew_status ew_population_draw(const ew_host *host, const ew_population *population,
                             const ew_replicate *replicate, const ew_data **data);

/* The flags whose outcome is in the given column, 0 or 1, of a split's truth. */
const int32_t *ew_population_asked(const ew_split *split, int64_t row, int64_t column);

#endif
