/* A Namespace, reduced to what Pod Security admission reads. */
#pragma once

#include <stdbool.h>

#include "model/object.h"
#include "rules/pod_security.h"

/* The API server gives it to every namespace. */
#define NAME_LABEL "kubernetes.io/metadata.name"
#define ENFORCE_LABEL "pod-security.kubernetes.io/enforce"
#define ENFORCE_VERSION_LABEL ENFORCE_LABEL "-version"

struct namespace
{
	/* Without the label, `level` is privileged. */
	bool labelled, pinned;
	enum pod_security_level level;
	unsigned pinned_minor;
	/* Being deleted: it admits no new pod. */
	bool terminating;
	/* The caller's to set. */
	struct origin origin;
	char name[];
};

/* From a Namespace or its PartialObjectMetadata. The result is one block: release it with free(). */
int namespace_reduce(const json_t *json, struct namespace **namespace);

/* What an API server of version 1.`cluster_minor` enforces. With 0, the newest version known. */
struct pod_security_standard namespace_standard(const struct namespace *namespace, unsigned cluster_minor);
/* The minor number of "v1.34.3-eks-1", or 0. */
unsigned namespace_cluster_minor(const char *version);
