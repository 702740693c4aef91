/* What can-i and who-can share: the request in kubectl's words, and the roles and bindings to put it to. */
#pragma once

#include "cmd/command.h"
#include "kube/discovery.h"
#include "kube/source.h"
#include "rules/rbac.h"

/* -A, --subresource and -o. They go with input_options and cluster_options. */
extern const struct command_option question_options[];

/* Zeroed but for `invocation`, it is ready. */
struct question {
	const struct invocation *invocation;
	/* Without operands, only its namespace is set. */
	struct rbac_request request;
	/* The request is about objects in a namespace, and -A was given. */
	bool every_namespace;
	struct rbac *rbac;
	/* NULL for files. */
	struct kube_client *client;
	/* For the answer. */
	struct rbac_grants grants;
	/* Holds what could not be read. */
	struct audit audit;
	struct source source;
	struct discovery discovery;
	struct arena arena;
};

/* With `anywhere`, -A needs every namespace's bindings; otherwise only those that hold in all. */
int question_read(struct question *question, bool anywhere);
void question_done(struct question *question);

/* How many of `grants` have a rule; the rest are bindings to roles that are defined elsewhere. */
size_t question_count_granted(const struct question *question);
/* Whether some binding or role that may matter could not be examined. */
bool question_is_open(const struct question *question);
