/* A plugin that seems to have loaded a serial build of OpenBLAS. */
#include "faulty.c" // NOLINT(bugprone-suspicious-include)

__attribute__((visibility("default"))) int openblas_get_parallel(void) {
    return 0;
}
