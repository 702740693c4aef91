/* Keeps an answer from AWS about the cluster's roles, by asking in the background. A round that fails changes
 * nothing: the last whole answer stays. */
#pragma once

#include "kube/client.h"
#include "rules/aws_auth_edit.h"

struct aws_discovery;

/* The text must outlive the discovery. */
struct aws_discovery_settings {
	const char *cluster_name, *region;
	int64_t interval_ms;
};

int aws_discovery_new(struct kube_client *kube, struct aws_discovery_settings settings,
		      struct aws_discovery **discovery);
void aws_discovery_free(struct aws_discovery *discovery);
DEFINE_CLEANUP(struct aws_discovery, aws_discovery_free)

/* NULL before the first answer. Valid until the loop runs again. */
const struct aws_cluster *aws_discovery_answer(const struct aws_discovery *discovery);
/* Brings the next round forward, unless AWS is failing. */
void aws_discovery_hasten(struct aws_discovery *discovery);
void aws_discovery_write_metrics(const struct aws_discovery *discovery, FILE *out);
