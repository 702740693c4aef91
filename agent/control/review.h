/* One admission review: the API server's question, and our answer. It is allowed unless it is denied. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/json.h"

enum review_operation { REVIEW_CREATE, REVIEW_UPDATE, REVIEW_DELETE, REVIEW_CONNECT };

/* All of it lives until the review is answered. Text is never NULL: what the request lacks is "". */
struct review {
	enum review_operation operation;
	/* `group` is "" for the core group, and `resource` is a plural: "pods". */
	const char *group, *resource, *subresource;
	const char *namespace, *name;
	const char *user;
	/* As the API server sent it: username, uid, groups and extra. */
	const json_t *user_info;
	/* Objects, or NULL: a creation has no old one, and a deletion no new one. */
	const json_t *object, *old_object;
	bool dry_run;
};

/* The reason is shown by kubectl, and logged. */
PRINTF_LIKE(2) void review_deny(struct review *review, const char *reason, ...);
/* The same for a refusal that a later try may pass; clients get 429 in place of 403, and most retry. */
PRINTF_LIKE(2) void review_deny_for_now(struct review *review, const char *reason, ...);
/* One more line for kubectl to print, whatever the answer. It is logged too. */
PRINTF_LIKE(2) void review_warn(struct review *review, const char *warning, ...);

/* Keeps the review open after the webhook's function has returned 0. It stays valid, even if the API server
 * gives up, until review_finish or the end of the feature. */
void review_defer(struct review *review);
/* Sends the answer to a deferred review, and frees it. A negative `result` denies it with error_message(). */
void review_finish(struct review *review, int result);
