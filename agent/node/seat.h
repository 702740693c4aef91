/* One agent acts at a time. A seat waits for the lock, runs the guard while it holds it, and starts over if
 * the pins are taken from under it. */
#pragma once

#include "guard/guard.h"

struct seat_listener {
	/* The guard has started; or, with NULL, is about to be freed. */
	void (*guard_changed)(struct seat_listener *listener, struct guard *guard);
	struct denial_listener denials;
};

struct seat_options {
	const char *bpffs;
	struct guard_options guard;
	bool replace_newer_state;
};

struct seat;

/* All arguments must outlive it. It has the guard on return, unless another agent does. */
int seat_new(struct loop *loop, const struct seat_options *options, struct seat_listener *listener,
	     struct seat **seat);
void seat_free(struct seat *seat);

/* A seat that cannot go on ends the loop. This is then its error, with the message set again; else 0. */
int seat_failure(const struct seat *seat);
const struct store *seat_store(const struct seat *seat);
/* Why the node is not as the policy says, whoever acts; empty when it is. */
void seat_problem(const struct seat *seat, char problem[PROBLEM_SIZE]);
