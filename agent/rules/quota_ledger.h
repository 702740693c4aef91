/* What is stored, and what has been admitted and may be stored at any moment or never. A proposal is judged
 * against the worst outcome of all reservations, so no order of those outcomes can overdraw a budget. */
#pragma once

#include "rules/quota_state.h"
#include "rules/quota_tree.h"

struct quota_reservation {
	struct quota_record *record;
	struct quota_state state;
	/* The caller's to set. */
	int64_t made_ms, expires_ms;
	size_t weight;
};

/* An object's name. Only one object can bear it, so it is charged for the largest of its states. */
struct quota_record {
	struct map_entry entry;
	struct quota_key key;
	bool exists;
	struct quota_state stored;
	size_t reservation_count;
	/* What it adds to the usage in `worst`, beyond `stored`. */
	struct amounts held;
	char text[];
};

/* Zeroed, it is empty. Read it freely. After -ENOMEM from any function, only quota_ledger_done is of use. */
struct quota_ledger {
	struct quota_tree stored, worst;
	struct map records;
	struct LIST_OF(struct quota_reservation) reservations;
	/* Counts the reservations made and ended. */
	uint64_t revision;
};

void quota_ledger_done(struct quota_ledger *ledger);
struct quota_record *quota_ledger_find(const struct quota_ledger *ledger, struct quota_key key);
const struct quota_record *quota_ledger_find_namespace(const struct quota_ledger *ledger, const char *name);

/* Records a stored version, or with NULL a deletion, and ends the reservations that this settles. */
int quota_ledger_observe(struct quota_ledger *ledger, struct quota_key key, const struct quota_state *state);
/* Stops counting the pods whose `ends_ms` has passed. */
int quota_ledger_age(struct quota_ledger *ledger, int64_t wall_ms);

/* Reserves without judging; the new reservation is the last. Returns 0 if it is settled already, else 1. */
int quota_ledger_reserve(struct quota_ledger *ledger, struct quota_key key,
			 const struct quota_state *proposal);
/* The last reservation moves into its place. */
int quota_ledger_release(struct quota_ledger *ledger, struct quota_reservation *reservation);

/* Changes nothing. -EDQUOT when the proposal does not fit, -ENOENT for an unknown parent, and -EPERM, -ELOOP
 * or -E2BIG when it would break the tree. A deletion is proposed as no amounts, or as `terminating`. */
int quota_ledger_judge(struct quota_ledger *ledger, struct quota_key key, const struct quota_state *proposal);

/* The names, sorted, of the namespaces that in some outcome have a child and no parent. */
int quota_ledger_roots(const struct quota_ledger *ledger, struct strings *roots);
/* Whether the namespace is being deleted, or may be. */
bool quota_ledger_is_closing(const struct quota_ledger *ledger, const char *namespace);
