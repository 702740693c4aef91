// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* One object, so that the programs share one config and one set of maps. */
#include "fence.h"
#include "pass.h"
#include "refuse.h"

const char LICENSE[] SEC("license") = "GPL and additional rights";
