/* From a resource as people type it, such as deploy or ingress.networking.k8s.io, to its group and plural. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "kube/client.h"

/* One with several short names is listed once for each. */
struct api_resource {
	const char *group, *plural, *singular, *short_name;
	bool namespaced;
};

/* The resources besides the built-in ones. Zeroed, it is empty. */
struct discovery {
	struct LIST_OF(struct api_resource) resources;
	struct arena arena;
};

/* Ended by one without a plural. */
extern const struct api_resource discovery_stock[];

/* Adds what a CustomResourceDefinition defines. */
int discovery_add_definition(struct discovery *discovery, const json_t *definition);
/* Adds what the cluster serves. One before 1.27 has no single list of that, and adds nothing. */
int discovery_ask(struct discovery *discovery, struct kube_client *client);
/* Takes NAME, NAME.GROUP or NAME.VERSION.GROUP in lower case. NULL when nothing goes by that name. */
const struct api_resource *discovery_find(const struct discovery *discovery, const char *typed);
void discovery_done(struct discovery *discovery);
