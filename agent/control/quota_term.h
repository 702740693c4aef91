/* The parts of the quota feature. A term is what a leader knows: it starts from the journal of reservations,
 * then lists the cluster afresh, and is thrown away at any doubt. */
#pragma once

#include "control/mirror.h"
#include "control/quota.h"
#include "control/reconciler.h"
#include "rules/quota_ledger.h"

enum {
	QUOTA_WRITERS = 6,
	QUOTA_RESTART_MS = 500,
	/* The API server fails a pod whose quota is written while it charges it. So in one namespace, writes
	 * and admissions take turns of this length. */
	QUOTA_TURN_MS = 2000,
};

/* Outlives the terms. */
struct quota_feature {
	struct feature feature;
	const struct feature_context *context;
	struct quota_settings settings;
	char allocated_name[QUOTA_NAME_SIZE];
	/* NULL on a follower, and between terms. */
	struct quota_term *term;
	struct loop_timer restart;
	/* Reviews that wait, oldest first. */
	struct LIST_OF(struct quota_request *) requests;
	struct loop_timer advance;
	uint64_t writes, refusals;
};

struct quota_journal {
	struct kube_call call, check;
	struct loop_timer timer;
	/* Of the ConfigMap; NULL until it is ours. */
	char *version;
	/* Revisions of the ledger. A review waits for `wanted`. */
	uint64_t written, writing, wanted;
	/* The expired reservation whose object `check` fetches. */
	enum quota_kind checked_kind;
	char checked_namespace[QUOTA_LABEL_SIZE], checked_name[QUOTA_NAME_SIZE];
	int64_t checked_ms;
};

struct quota_writer {
	struct kube_call call;
	struct quota_term *term;
	/* NULL while it is idle. */
	struct quota_site *site;
	enum { WRITING_QUOTA, DELETING_QUOTA, WRITING_EVENT } job;
	/* The site's, when the write began. */
	uint64_t changes;
};

struct quota_allocator {
	/* Of struct quota_site, by namespace. */
	struct map sites;
	struct LIST_OF(struct quota_site *) queue;
	struct quota_writer writers[QUOTA_WRITERS];
	struct loop_timer timer;
	bool failing;
};

struct quota_feed {
	struct kube_watch_listener listener;
	struct kube_watch *watch;
	struct quota_term *term;
	enum quota_kind kind;
	char path[QUOTA_LABEL_SIZE];
	bool failing;
};

struct quota_term {
	struct quota_feature *feature;
	struct kube_client *client;
	struct quota_ledger ledger;
	struct quota_journal journal;
	struct quota_allocator allocator;
	struct quota_feed feeds[QUOTA_KINDS];
	/* Our ValidatingWebhookConfiguration, and what keeps its list of roots. */
	struct mirror configuration;
	struct reconciler roots;
	struct loop_timer aging;
	bool failed;
};

/* ---- quota_term.c */

int quota_term_new(struct quota_feature *feature, struct quota_term **term);
void quota_term_free(struct quota_term *term);
/* For the journal, once it is read. */
int quota_term_watch(struct quota_term *term);
/* Whether it has seen the whole cluster, and may decide. `term` may be NULL. */
bool quota_term_is_ready(const struct quota_term *term);
/* With a negative `result`, the term decides nothing more, and another starts soon. */
void quota_term_check(struct quota_term *term, int result);

/* ---- quota_journal.c: reservations are stored before they are answered, so that they outlive a leader. */

int quota_journal_open(struct quota_term *term);
/* Reserves, and has the journal written. -EBUSY when the tree has too many reservations. */
int quota_journal_reserve(struct quota_term *term, struct quota_key key, const struct quota_state *proposal);
void quota_journal_done(struct quota_term *term);

/* ---- quota_roots.c: a root has no label to select, so the webhook for roots lists them by name. */

int quota_roots_start(struct quota_term *term);
/* 1 when the webhook has every root, else 0. */
int quota_roots_are_published(struct quota_term *term);
/* Whether the namespace must stay out of every tree, so that the cluster can start without the controller. */
bool quota_is_reserved(const struct quota_feature *feature, const char *namespace);

/* ---- quota_allocator.c */

/* Something in the ledger changed. */
void quota_allocator_wake(struct quota_term *term);
/* Looks at one namespace without delay. */
int quota_allocator_hurry(struct quota_term *term, const char *namespace);
/* Whether one of its quotas is being written, by us or by Kubernetes in answer to a change, or has its turn.
 */
bool quota_allocator_is_writing(const struct quota_term *term, const char *namespace);
/* Usage was admitted there. */
void quota_allocator_note_charge(struct quota_term *term, struct quota_key key);
void quota_allocator_done(struct quota_term *term);

/* ---- quota_admission.c */

int quota_admission_review(struct feature *feature, struct review *review);
/* Has the waiting reviews looked at again. */
void quota_admission_wake(struct quota_feature *feature);
/* The term has ended, and the reservations that it had not yet stored. */
void quota_admission_reset(struct quota_feature *feature);
void quota_admission_done(struct quota_feature *feature);
