/* The fence on a device's tcx egress hook (Linux 6.6 and later). */
#pragma once

#include "guard/links.h"

#define FENCE_LINK "fence"

bool tcx_is_supported(int ifindex);
bool tcx_is_first(const char *links, int ifindex);
/* Returns 1 if it had to attach, 0 if the fence was first. -EEXIST asks for another copy of the program:
 * the kernel takes one only once on a hook, and the old link must stay until the new one is there. */
int tcx_keep_first(const char *links, int ifindex, struct program program);
