/* Effects in the subgroups that the user names, with a test that they differ. */
#ifndef AIPW_BY_H
#define AIPW_BY_H

#include "../wording.h"
#include "means.h"

ew_status give_subgroups(writer *out, scope whole, ew_texts columns);

#endif
