/* Weights that are shrunk as far as the evidence allows, and know how uncertain they are.
 *
 * Each weight has an independent normal posterior, fitted by variational inference (Blundell et
 * al., 2015). The weights of a group share a normal prior about 0, whose variance is always the one
 * that maximises the bound, so a group that the data do not need fades out (MacKay's automatic
 * relevance determination). */
#ifndef LATENT_SHRINKAGE_H
#define LATENT_SHRINKAGE_H

#include <elsewise/sdk/nn.h>

typedef struct {
    int64_t rows, columns;
    double pace;    /* how far a weight moves in a step, against the learning rate */
    double spread;  /* the standard deviation of the first values */
    int32_t by_row; /* each row is a group; otherwise the whole matrix is one */
    int32_t part;
    const ew_layers *means, *log_sds; /* set by ew_weights_add */
} ew_weights;

void ew_weights_add(const ew_host *host, ew_network *network, ew_weights *weights);

/* Call after ew_network_start, which leaves the means at 0. */
void ew_weights_start(ew_network *network, const ew_weights *weights, uint64_t seed);

const ew_tensor *ew_weights_mean(ew_tape *tape, const ew_weights *weights);
const ew_tensor *ew_weights_draw(ew_tape *tape, const ew_weights *weights);

/* KL(posterior || prior), 1 x 1. */
const ew_tensor *ew_weights_kl(ew_tape *tape, const ew_weights *weights);

#endif
