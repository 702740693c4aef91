/* The fence as a clsact filter, for kernels without tcx. It never changes another's filter or qdisc. */
#pragma once

#include "guard/links.h"

bool clsact_is_first(int ifindex);
/* Returns 1 if it had to attach, 0 if the fence was first. Where it cannot be first it takes a later
 * place, and fails with -EBUSY. */
int clsact_keep_first(int ifindex, struct program program);
/* Leaves the qdisc, which others may be using by now. */
int clsact_remove(int ifindex);
