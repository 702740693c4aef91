/* Leader election on a Lease. Replicas measure spans on their own clocks, and never compare times. */
#pragma once

#include "control/feature.h"
#include "control/mirror.h"

/* Of the Deployment, and of its Service, Secret and Lease. */
#define CONTROLLER_NAME "podfence-controller"

struct lease_listener {
	/* This replica gained or lost it, or the holder is another. */
	void (*changed)(struct lease_listener *listener);
	/* Whether this replica could lead now. */
	bool (*is_fit)(struct lease_listener *listener);
};

struct lease_options {
	struct kube_client *client;
	const char *namespace, *replica;
	/* Where other replicas reach this one, as "HOST:PORT". */
	const char *address;
	int64_t duration_ms;
	/* A missing Lease is made with this Secret as its owner, so that it goes when the chart does. */
	const struct mirror *owner;
	struct lease_listener *listener;
};

/* What `options` points to must outlive it. */
int lease_new(const struct lease_options *options, struct lease **lease);
void lease_free(struct lease *lease);

/* Stops leading at once and for good, and tells the others. */
void lease_resign(struct lease *lease);
/* The leader's address, or NULL when there is none but perhaps this replica. */
const char *lease_other_address(const struct lease *lease);
/* Whether this replica took over after a time with no leader. */
bool lease_followed_outage(const struct lease *lease);
