/* The logarithm of a product of chances, with few calls of log. */
#ifndef BART_LOG_PRODUCT_H
#define BART_LOG_PRODUCT_H

#include <math.h>

/* Start from {.rest = 1}. */
typedef struct {
    double logged, rest;
} log_product;

static inline double log_product_total(log_product product) {
    return product.logged + log(product.rest);
}

/* For a factor from 1e-200 to 1. */
static inline void log_product_add(log_product *product, double factor) {
    product->rest *= factor;
    if (product->rest < 1e-100)
        *product = (log_product){log_product_total(*product), 1};
}

#endif
