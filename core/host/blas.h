/* OpenBLAS, which plugins bring with them. Its own threads would make the numbers depend on the
 * machine, so it is held to one. */
#ifndef CORE_HOST_BLAS_H
#define CORE_HOST_BLAS_H

#include <elsewise/host.h>

/* For a plugin's library, as it loads: finds which build of OpenBLAS it has, and holds that. */
void blas_adopt(const ew_host *host, void *library);

/* Holding again does no harm. Releasing gives back the threads that it had. */
void blas_hold(const ew_host *host);
void blas_release(const ew_host *host);

#endif
