/* What the API server adds to the node's own knowledge of a pod. */
#pragma once

#include <netinet/in.h>
#include <stddef.h>

enum { POD_ADDRESS_LIMIT = 2 };

struct pod_facts {
	/* As the kubelet spells it in cgroup and log names: for a static pod, its config hash. */
	const char *uid;
	const char *namespace, *name, *service_account;
	/* "Deployment/web", or "Pod/NAME" for a pod with no controller. */
	const char *workload;
	/* None for a hostNetwork pod, or one that has finished. */
	struct in6_addr addresses[POD_ADDRESS_LIMIT];
	size_t address_count;
};
