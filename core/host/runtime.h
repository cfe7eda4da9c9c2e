/* The root of a tree of scopes, with every service that a host gives a plugin. */
#ifndef CORE_HOST_RUNTIME_H
#define CORE_HOST_RUNTIME_H

#include "base/scope.h"

/* `home` is the folder of the program or library, which finds its plugins in "plugins" there, as in
 * the build tree, or else at `installed` from there. Close the result with scope_close. */
const ew_host *runtime_open(const char *home, const char *installed);

#endif
