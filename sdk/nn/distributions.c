/* Likelihoods, divergences and samples. */
#include "nn/pointwise.h"

const ew_tensor *ew_gaussian_nll(const ew_tensor *observed, const ew_tensor *mean,
                                 const ew_tensor *log_sd) {
    return ew_row_sums(POINTWISE(EW_GAUSSIAN_NLL, observed, mean, log_sd));
}

const ew_tensor *ew_bernoulli_nll(const ew_tensor *observed, const ew_tensor *logits) {
    return ew_row_sums(POINTWISE(EW_BERNOULLI_NLL, observed, logits));
}

const ew_tensor *ew_kl(const ew_tensor *q_mean, const ew_tensor *q_log_sd, const ew_tensor *p_mean,
                       const ew_tensor *p_log_sd) {
    return ew_row_sums(POINTWISE(EW_KL, q_mean, q_log_sd, p_mean, p_log_sd));
}

const ew_tensor *ew_kl_standard(const ew_tensor *mean, const ew_tensor *log_sd) {
    return ew_row_sums(POINTWISE(EW_KL_STANDARD, mean, log_sd));
}

const ew_tensor *ew_reparameterise(const ew_tensor *mean, const ew_tensor *log_sd) {
    if (!mean || !log_sd)
        return NULL;
    const ew_tensor *noise = ew_normal(mean->tape, mean->rows == 1 ? log_sd->rows : mean->rows,
                                       mean->columns == 1 ? log_sd->columns : mean->columns);
    return POINTWISE(EW_REPARAMETERISE, mean, log_sd, noise);
}

const ew_tensor *ew_log_softmax(const ew_tensor *logits) {
    if (!logits)
        return NULL;
    const ew_tensor *column = ew_reshape(logits, ew_size(logits), 1);
    return ew_subtract(logits, ew_log_sum_exp(column, logits->columns));
}

const ew_tensor *ew_categorical_nll(const int32_t *observed, const ew_tensor *logits) {
    int64_t *cells = logits ? EW_SCRATCH(logits->tape, int64_t, logits->rows) : NULL;
    if (!cells)
        return NULL;
    for (int64_t i = 0; i < logits->rows; i++) {
        if (!observed || observed[i] < 0 || observed[i] >= logits->columns)
            return ew_misfit(logits->tape, __func__);
        cells[i] = i * logits->columns + observed[i];
    }
    const ew_tensor *column = ew_reshape(ew_log_softmax(logits), ew_size(logits), 1);
    return ew_affine(ew_gather(column, cells, logits->rows), -1, 0);
}
