/* The public header, under the name that the core knows it by. */
#include <elsewise/sdk/builder.h>
