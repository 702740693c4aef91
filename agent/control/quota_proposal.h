/* What a review asks of a tree of quotas. */
#pragma once

#include "control/quota_term.h"

/* Zeroed, it is empty. It borrows from the review. */
struct quota_proposal {
	const struct review *review;
	struct quota_key key;
	struct quota_state old, new;
	/* `new` less `old`. */
	struct amounts growth;
};

/* Returns 1 when the ledger must judge it, and 0 when it may pass. An error is a refusal. */
int quota_proposal_read(const struct quota_feature *feature, const struct review *review,
			struct quota_proposal *proposal);
void quota_proposal_done(struct quota_proposal *proposal);

/* Appends the namespaces that its user must administer, and sets `action` to why. */
int quota_proposal_authorities(const struct quota_term *term, const struct quota_proposal *proposal,
			       struct strings *namespaces, const char **action);
/* As quota_ledger_judge. -EAGAIN is a refusal that rests on something which is probably catching up. */
int quota_proposal_judge(struct quota_term *term, const struct quota_proposal *proposal);
