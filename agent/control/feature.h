/* A feature of the controller. Everything runs on one event loop, so no function here may block. */
#pragma once

#include <stdio.h>

#include "control/review.h"
#include "kube/client.h"

struct feature;
struct lease;

/* What the controller lends its features. It outlives them. */
struct feature_context {
	struct loop *loop;
	/* Shared by all. */
	struct kube_client *client;
	/* The controller's own namespace, and this replica's name. */
	const char *namespace, *replica;
	const struct lease *lease;
};

struct webhook {
	/* Its entry in the feature's ValidatingWebhookConfiguration is "NAME.podfence.internal". The chart
	 * leaves out that entry's path and CA bundle: the leader writes both. The path holds a secret, so a
	 * caller that cannot read the configuration never gets as far as `review`. */
	const char *name;
	/* A failure denies the review with its message. NULL for VOUCHER_WEBHOOK, which allows all. */
	int (*review)(struct feature *feature, struct review *review);
	/* One decision-maker: a follower forwards the review to the leader, and while there is no leader the
	 * review waits for one. `review` is then called only while lease_is_held. */
	bool leader_only;
	/* For one whose reviews change or reveal something, and whose URL tenants can see: `review` is called
	 * only for what has also come to VOUCHER_WEBHOOK (control/voucher.h). Both must be leader_only. */
	bool needs_voucher;
};

/* Only `name` and `free` are required. */
struct feature_type {
	/* With webhooks, it has the ValidatingWebhookConfiguration "podfence-NAME". */
	const char *name;
	/* Ended by one with no name. */
	const struct webhook *webhooks;
	/* This replica gained or lost the Lease. It starts without. A former leader has stopped deciding by
	 * the time that the next is told, but what it allowed may not be stored yet. */
	void (*leading)(struct feature *feature, bool leading);
	/* Why it cannot answer reviews yet, or NULL. Until then the replica is not ready, so the Service
	 * sends it nothing, and it does not seek the Lease. */
	const char *(*unready)(const struct feature *feature);
	/* Served behind the metrics token; see report/prometheus.h. */
	int (*write_metrics)(const struct feature *feature, FILE *out);
	/* Reviews that are still deferred are dropped afterwards. */
	void (*free)(struct feature *feature);
};

/* Lives inside the feature's own struct, which its functions find with CONTAINER_OF. */
struct feature {
	const struct feature_type *type;
};

/* Whether this replica leads at this instant, by its own clock. Ask again before a deferred decision. */
bool lease_is_held(const struct lease *lease);
/* The leader's name, or NULL while there is none. */
const char *lease_holder(const struct lease *lease);
