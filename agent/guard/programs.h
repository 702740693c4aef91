/* Loading the kernel programs. Their config is read-only, so a change of it is a new load. */
#pragma once

#include "guard/links.h"
#include "guard/maps.h"

struct programs_settings {
	struct destinations destinations;
	/* How many of the destinations, from the first, the node redirects to a proxy. */
	size_t proxied_count;
	/* From programs_find_netns: tells hostNetwork pods from the rest. */
	uint64_t host_netns;
	bool observe;
};

/* Zeroed, it holds no program. */
struct programs {
	struct program refuse4, refuse6, pass, fence, fence_ip;
};

/* Names the capability that is missing, which says more than the failure that it would cause. */
int programs_check_capabilities(void);
/* The cookie of this process's network namespace. A kernel that has none is too old. */
int programs_find_netns(uint64_t *cookie);
/* Uses the maps that are open, and adds the programs' other maps to them. Attaches nothing. */
int programs_load(struct programs *programs, const struct programs_settings *settings, struct maps *maps);
void programs_done(struct programs *programs);
