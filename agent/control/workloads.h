/* The audit's pods and pod templates, kept current by watches. They are most of a cluster's bytes, so listing
 * them for each audit would burden the API server. */
#pragma once

#include "kube/source.h"
#include "rules/inventory.h"

struct workloads;

int workloads_new(struct kube_client *client, struct workloads **workloads);
void workloads_free(struct workloads *workloads);
DEFINE_CLEANUP(struct workloads, workloads_free)

/* Whether some kind has been neither listed nor refused yet. */
bool workloads_are_loading(const struct workloads *workloads);

/* Puts them into an inventory that has its namespaces and no pods, and records the kinds that are out of
 * step. The client's loop must not run until they are taken back, which a failure also calls for. */
int workloads_lend(const struct workloads *workloads, struct inventory *inventory, struct audit *audit);
void workloads_take_back(struct inventory *inventory);
