/* Keeps the fence first on every uplink. */
#pragma once

#include "guard/devices.h"
#include "guard/programs.h"
#include "guard/store.h"

/* Tries every uplink, and returns the last failure. Adds to `repairs` each fence that had lost its place.
 * -EEXIST asks for the programs to be loaded again. */
int uplinks_keep(const struct store *store, const struct maps *maps, const struct devices *devices,
		 const struct programs *programs, uint64_t *repairs);
/* Takes the fence off every uplink. */
int uplinks_release(const struct store *store, const struct maps *maps);
bool uplink_is_fenced(const struct store *store, const struct uplink_record *uplink);
