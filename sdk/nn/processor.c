/* What differs between processors. */
#include "nn/kernels.h"

#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)

#include <xmmintrin.h>

const ew_kernels *ew_best_kernels(void) {
    const char *wanted = getenv("ELSEWISE_KERNELS");
    if (wanted && strcmp(wanted, "portable") == 0)
        return &ew_portable_kernels;
    const int able = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const int wide =
        able && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    if (wide && !(wanted && strcmp(wanted, "avx2") == 0))
        return &ew_avx512_kernels;
    return able ? &ew_avx2_kernels : &ew_portable_kernels;
}

uint64_t ew_flush_denormals(void) {
    const unsigned mode = _mm_getcsr(), flush_results = 1U << 15, flush_inputs = 1U << 6;
    _mm_setcsr(mode | flush_results | flush_inputs);
    return mode;
}

void ew_restore_denormals(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}

#else

const ew_kernels *ew_best_kernels(void) {
    return &ew_portable_kernels;
}

uint64_t ew_flush_denormals(void) {
    uint64_t mode = 0;
#ifdef __aarch64__
    const uint64_t flush = 1U << 24;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    ew_restore_denormals(mode | flush);
#endif
    return mode;
}

void ew_restore_denormals(uint64_t mode) {
#ifdef __aarch64__
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#endif
    (void)mode;
}

#endif
