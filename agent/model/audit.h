/* The result of an audit: what the rules hand to the reports. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "model/finding.h"
#include "model/object.h"

/* Something that could not be told, and so is never counted as passed. */
struct unexamined {
	/* The kind or object in question; each may be "". */
	char *kind, *namespace, *name;
	char *reason;
	/* NULL and 0 in a live cluster. */
	char *file;
	size_t line;
	/* The input itself could not be read, which makes the exit status 2. */
	bool is_error;
};

struct unexamined_list LIST_OF(struct unexamined);

struct unexamined_subject {
	/* NULL counts as "". */
	const char *kind, *namespace, *name;
	struct origin origin;
	bool is_error;
};

struct audit_namespace {
	char *name;
	/* The enforced level: "privileged", "baseline" or "restricted"; "none" without a label; "unknown"
	 * when the input uses the namespace but does not define it. */
	const char *level;
	/* "v1.34", "latest", or "" when the level is "none" or "unknown". */
	char version[16];
	/* The strictest level that breaks none of its pods; "unknown" when they are not known. */
	const char *strictest;
	/* What keeps it from the next stricter level, as "Deployment/web"; else NULL. */
	char *blocker;
	size_t workloads;
	bool exempt;
};

/* A finding that the baseline keeps from failing the audit. */
struct accepted_finding {
	struct finding finding;
	/* Of a waiver, the second as YYYY-MM-DD; both NULL for a finding that is merely known. */
	char *reason, *expires;
};

/* Zeroed, it is empty. It owns all that it holds. */
struct audit {
	/* Worst first. With a baseline, only those that it does not accept. */
	struct findings findings;
	struct LIST_OF(struct accepted_finding) accepted;
	struct unexamined_list unexamined;
	/* By name. */
	struct LIST_OF(struct audit_namespace) namespaces;
	/* Files that hold no Kubernetes object. */
	struct strings passed_over;
	/* `files` is 0 for a live cluster. */
	size_t files, objects;
	/* What was read, and the policy that it was judged by, in words for a heading. */
	char *input, *policy;
	enum severity fail_on;
};

PRINTF_LIKE(3)
int unexamined_add(struct unexamined_list *list, struct unexamined_subject subject, const char *reason, ...);
void unexamined_done(struct unexamined_list *list);

/* Puts each list in its order, and drops a finding that repeats another. */
void audit_sort(struct audit *audit);
/* Drops the findings and rows of all other namespaces, and of none. */
void audit_keep_namespace(struct audit *audit, const char *namespace);
/* How many findings are at or above `fail_on`. */
size_t audit_failing(const struct audit *audit);
bool audit_has_errors(const struct audit *audit);
void audit_done(struct audit *audit);
