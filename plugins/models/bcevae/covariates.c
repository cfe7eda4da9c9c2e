#include "covariates.h"

enum { KERNEL = 3, STRIDE = 2, FINE_FILTERS = 32, COARSE_FILTERS = 64 };

static int64_t reduced(int64_t length) {
    return (length + STRIDE - 1) / STRIDE;
}

static ew_status add_image_decoder(const ew_host *host, const ew_effect_network *effect,
                                   int64_t latent, covariate_decoder *decoder) {
    const ew_schema *schema = effect->schema;
    const int64_t height = reduced(schema->image_height), width = reduced(schema->image_width);
    const ew_stack_plan dense = ew_effect_plan(effect, latent, effect->settings->depth,
                                               reduced(height) * reduced(width) * COARSE_FILTERS);
    const ew_convolution_plan coarse = {.height = height,
                                        .width = width,
                                        .channels = COARSE_FILTERS,
                                        .filters = FINE_FILTERS,
                                        .kernel = KERNEL,
                                        .stride = STRIDE,
                                        .transposed = 1,
                                        .dropout = dense.dropout,
                                        .l2 = dense.l2,
                                        .init = dense.init};
    ew_convolution_plan fine = coarse;
    fine.height = schema->image_height;
    fine.width = schema->image_width;
    fine.channels = FINE_FILTERS;
    fine.filters = schema->image_channels;
    fine.linear = 1;

    decoder->dense = ew_stack(host, effect->network, dense);
    decoder->enlarge[0] = ew_convolution(host, effect->network, coarse);
    decoder->enlarge[1] = ew_convolution(host, effect->network, fine);
    return decoder->dense && decoder->enlarge[0] && decoder->enlarge[1] ? EW_OK : EW_FAILED;
}

static ew_status add_table_decoder(const ew_host *host, const ew_effect_network *effect,
                                   int64_t latent, covariate_decoder *decoder) {
    const int64_t count = effect->schema->feature_count;
    decoder->columns = EW_NEW(host, int64_t, count);
    if (!decoder->columns)
        return EW_FAILED;
    for (int64_t j = 0; j < count; j++) {
        if (ew_feature_at(effect->schema, j)->kind == EW_FEATURE_NUMBER)
            decoder->columns[count - ++decoder->number_count] = j;
        else
            decoder->columns[decoder->flag_count++] = j;
    }
    const int64_t outputs = decoder->flag_count + 2 * decoder->number_count;
    decoder->dense = ew_stack(host, effect->network,
                              ew_effect_plan(effect, latent, effect->settings->depth, outputs));
    return decoder->dense ? EW_OK : EW_FAILED;
}

ew_status add_covariate_decoder(const ew_host *host, const ew_effect_network *effect,
                                int64_t latent, covariate_decoder *decoder) {
    *decoder = (covariate_decoder){0};
    return effect->schema->image_height ? add_image_decoder(host, effect, latent, decoder)
                                        : add_table_decoder(host, effect, latent, decoder);
}

const ew_tensor *covariate_nll(const covariate_decoder *decoder, const ew_tensor *covariates,
                               const ew_tensor *latent) {
    const ew_tensor *outputs = ew_apply(decoder->dense, latent);
    if (decoder->enlarge[0])
        return ew_bernoulli_nll(
            covariates, ew_apply(decoder->enlarge[1], ew_apply(decoder->enlarge[0], outputs)));

    const int64_t flags = decoder->flag_count, numbers = decoder->number_count;
    const ew_tensor *log_sd = ew_ln(ew_positive(ew_columns(outputs, flags + numbers, numbers)));
    return ew_add(ew_bernoulli_nll(ew_pick_columns(covariates, decoder->columns, flags),
                                   ew_columns(outputs, 0, flags)),
                  ew_gaussian_nll(ew_pick_columns(covariates, decoder->columns + flags, numbers),
                                  ew_columns(outputs, flags, numbers), log_sd));
}
