/* The trees of quotas in a cluster or in manifests, read once: for `podfence quotas`, and for the checks
 * quota-overcommitted and quota-unbounded. The file names in origins are borrowed. */
#pragma once

#include "model/audit.h"
#include "rules/quota_tree.h"

/* The chart's ClusterRole for the feature. */
#define QUOTA_ROLE "podfence-quotas"

/* Set the first fields, and zero the rest. */
struct quota_survey {
	/* NULL for the name that the input's QUOTA_ROLE shows, or else the default. */
	const char *budget_name;
	/* Workloads then count for their replicas, and containers get their LimitRange's defaults. */
	bool from_files;

	/* After quota_survey_finish, it is summed, and `tops` has by name the members whose parent is not
	 * in the input. Children are by name too. */
	struct quota_tree tree;
	struct quota_nodes tops;
	struct map spaces;
	char *name_in_use;
	bool has_tree;
};

/* Passes over what has no part in a quota. From a cluster, namespaces must come first. */
int quota_survey_add(struct quota_survey *survey, const struct object *object);
/* An object in a tree whose amounts cannot be read is recorded as an error. */
int quota_survey_finish(struct quota_survey *survey, struct unexamined_list *unexamined);
void quota_survey_done(struct quota_survey *survey);

/* Where the namespace's budget is defined, or with `of_budget` false the namespace. */
struct origin quota_survey_origin(const struct quota_survey *survey, const char *namespace, bool of_budget);

/* After quota_survey_finish: judges `tops`, which the caller may narrow, and all below them. */
int quota_survey_check(const struct quota_survey *survey, struct findings *findings,
		       struct unexamined_list *unexamined);
