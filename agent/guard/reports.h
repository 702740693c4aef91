/* Reads the programs' reports of denials, and names their pods. */
#pragma once

#include "base/loop.h"
#include "guard/maps.h"

struct denial {
	/* Empty where no pod can be named. */
	struct pod_identity pod;
	struct attempt attempt;
	enum layer layer;
	enum outcome outcome;
	/* The device that a forwarded packet came in by, or 0. */
	unsigned ifindex;
};

struct denial_listener {
	void (*denied)(struct denial_listener *listener, const struct denial *denial);
};

struct reports;

int reports_new(struct loop *loop, const struct maps *maps, struct denial_listener *listener,
		struct reports **reports);
void reports_free(struct reports *reports);
