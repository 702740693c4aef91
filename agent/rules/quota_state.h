/* One version of an object, reduced to its part in a tree of quotas. */
#pragma once

#include <stdint.h>

#include "rules/quota_amounts.h"

/* QUOTA_COUNTS is the status of an allocated quota, for the resources that the other kinds do not cover. */
enum quota_kind {
	QUOTA_NAMESPACE,
	QUOTA_BUDGET,
	QUOTA_COUNTS,
	QUOTA_POD,
	QUOTA_VOLUME_CLAIM,
	QUOTA_SERVICE,
	QUOTA_KINDS
};

enum { QUOTA_LABEL_SIZE = 64, QUOTA_NAME_SIZE = 254, QUOTA_UID_SIZE = 40 };

/* A Namespace has its name as its `namespace` too. */
struct quota_key {
	enum quota_kind kind;
	const char *namespace, *name;
};

/* Zeroed, it holds nothing. */
struct quota_state {
	/* A budget, or usage. */
	struct amounts amounts;
	char uid[QUOTA_UID_SIZE];
	/* The resourceVersion. In a proposal, that of the object it would replace, or 0 for a new one. */
	uint64_t version;
	/* Of a Namespace; NULL without one. */
	char *parent;
	bool terminating;
	/* For a pod that is being deleted: when Kubernetes stops counting it, even if its node never answers.
	 */
	int64_t ends_ms;
};

/* The plural that the API uses, and a name that tells the two uses of ResourceQuota apart. */
const char *quota_kind_resource(enum quota_kind kind);
const char *quota_kind_name(enum quota_kind kind);

/* After -ERANGE it has been read, as with amounts_read. */
int quota_state_read(enum quota_kind kind, const json_t *object, struct quota_state *state);
int quota_state_copy(struct quota_state *to, const struct quota_state *from);
void quota_state_done(struct quota_state *state);

/* Whether a proposal's fate is known from a stored version: it was stored, or now never can be. */
bool quota_state_settles(const struct quota_state *stored, const struct quota_state *proposal);
