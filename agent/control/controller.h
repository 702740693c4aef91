/* The controller: its Lease, identity and servers, around any set of features. */
#pragma once

#include "control/feature.h"

struct controller;

struct controller_options {
	struct kube_client *client;
	const char *replica;
	/* "HOST:PORT". The second may be NULL. */
	const char *webhook_address, *metrics_address;
	/* Both may be NULL. */
	const char *metrics_token_file, *health_socket;
	/* By which the API server calls the webhooks, and other replicas this one. */
	const char *service_host, *replica_host;
	int64_t lease_ms, rotate_after_ms, drain_ms;
};

/* What `options` points to must outlive it. */
int controller_new(const struct controller_options *options, struct controller **controller);
void controller_free(struct controller *controller);
DEFINE_CLEANUP(struct controller, controller_free)

const struct feature_context *controller_context(const struct controller *controller);
/* Takes the feature, even if it fails. */
int controller_add(struct controller *controller, struct feature *feature);
/* Until a signal; then hands over the Lease, and answers on while its clients move elsewhere. */
int controller_run(struct controller *controller);
