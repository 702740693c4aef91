#include "rules/survey.h"

#include <string.h>

#include "base/text.h"
#include "rules/cross_check.h"
#include "rules/escalation.h"
#include "rules/installation.h"
#include "rules/rbac_text.h"
#include "rules/secret_check.h"

struct survey {
	struct escalation_cluster cluster;
	struct cross_check cross_check;
	const struct inventory *inventory;
	const struct inventory_namespace *home;
	struct audit *audit;
};

static enum namespace_admission find_admission(const struct escalation_cluster *cluster, const char *name)
{
	const struct inventory *inventory = CONTAINER_OF(cluster, struct survey, cluster)->inventory;
	const struct inventory_namespace *namespace = inventory_find_namespace(inventory, name);

	if (!namespace || !namespace->object)
		return NAMESPACE_ABSENT;
	return namespace->object->level == LEVEL_PRIVILEGED ? NAMESPACE_OPEN : NAMESPACE_CONFINED;
}

static int add_row(const struct survey *survey, const struct inventory_namespace *namespace)
{
	const struct namespace *object = namespace->object;
	const unsigned cluster_minor = survey->inventory->cluster_minor;
	const unsigned minor = object ? namespace_standard(object, cluster_minor).minor : cluster_minor ?: POD_SECURITY_NEWEST;
	struct audit_namespace *row = LIST_ADD(&survey->audit->namespaces);
	enum pod_security_level strictest = LEVEL_RESTRICTED;
	const char *blocker = NULL, *previous = NULL;

	if (!row)
		return error_no_memory();
	LIST_EACH (pod, &namespace->pods) {
		const enum pod_security_level level = pod_security_strictest((*pod)->security, minor);

		row->workloads += !text_equal(previous, (*pod)->facts.workload);
		previous = (*pod)->facts.workload;
		if (level < strictest) {
			strictest = level;
			blocker = previous;
		}
	}
	row->exempt = policy_exempts_namespace(survey->cluster.policy, namespace->name);
	row->level = !object ? "unknown" : object->labelled ? pod_security_level_name(object->level) : "none";
	row->strictest = inventory_lacks(survey->inventory, "Pod") || (!object && !row->workloads)
				 ? "unknown"
				 : pod_security_level_name(strictest);
	if (object && object->labelled && object->pinned)
		snprintf(row->version, sizeof(row->version), "v1.%u", object->pinned_minor);
	else if (object && object->labelled)
		TEXT_COPY(row->version, "latest");
	return (row->name = strdup(namespace->name)) && (!blocker || (row->blocker = strdup(blocker)))
		       ? 0
		       : error_no_memory();
}

static bool needs_quota(const struct survey *survey, const struct inventory_namespace *namespace)
{
	const bool has_pods = namespace->pods.count > 0;

	return cross_check_is_tenant(survey->cluster.policy, namespace->name, has_pods) &&
	       !namespace->object->terminating && (has_pods || !text_equal(namespace->name, "default")) &&
	       !inventory_lacks(survey->inventory, "ResourceQuota") &&
	       (!namespace->quota.has_quota || !inventory_lacks(survey->inventory, "LimitRange"));
}

static int check_namespace(const struct survey *survey, const struct inventory_namespace *namespace)
{
	const bool has_pods = namespace->pods.count > 0;

	TRY(add_row(survey, namespace));
	/* The agent needs the node's network and bpffs, wherever it is installed. So its namespace can
	 * enforce no level, and whoever may run a pod there is reported as rbac-escalation. */
	LIST_EACH (pod, &namespace->pods)
		if (!installation_runs(survey->home, *pod))
			TRY(cross_check_pod(&survey->cross_check, *pod, namespace->object));
	if (namespace == survey->home)
		return 0;
	if (namespace->object) {
		TRY(cross_check_namespace(&survey->cross_check, namespace->object, has_pods));
		return needs_quota(survey, namespace)
			       ? quota_check(&namespace->quota, namespace->object, &survey->audit->findings)
			       : 0;
	}
	if (inventory_lacks(survey->inventory, "Namespace") ||
	    !cross_check_is_tenant(survey->cluster.policy, namespace->name, has_pods))
		return 0;
	return unexamined_add(
		&survey->audit->unexamined,
		(struct unexamined_subject){
			.kind = "Namespace", .namespace = namespace->name, .name = namespace->name},
		"used but not defined in the input, so its Pod Security level and quota are not known");
}

static int note_undefined_roles(const struct survey *survey)
{
	if (inventory_is_live(survey->inventory))
		return 0;
	LIST_EACH (item, rbac_bindings(survey->inventory->rbac)) {
		const struct rbac_binding *binding = *item;
		const struct unexamined_subject subject = {rbac_binding_kind(binding), binding->namespace,
							   binding->name, binding->origin, false};

		if (!binding->role && binding->origin.file)
			TRY(unexamined_add(&survey->audit->unexamined, subject, "its %s is defined elsewhere",
					   rbac_bound_role_text(binding, RBAC_TEXT)));
	}
	return 0;
}

static int check_quota_trees(const struct inventory *inventory, struct audit *audit)
{
	LIST_EACH (item, &inventory->quota_errors)
		TRY(unexamined_add(
			&audit->unexamined,
			(struct unexamined_subject){
				item->kind, item->namespace, item->name, {item->file, item->line}, true},
			"%s", item->reason));
	return inventory_lacks(inventory, "ResourceQuota")
		       ? 0
		       : quota_survey_check(&inventory->quota_trees, &audit->findings, &audit->unexamined);
}

int survey_run(const struct inventory *inventory, const struct policy *policy, struct audit *audit)
{
	const struct inventory_namespace *home = installation_find(inventory);
	const struct survey survey = {
		.cluster = {.rbac = inventory->rbac,
			    .policy = policy,
			    .agent_namespace = home ? home->name : NULL,
			    .policy_name = home && home->policy ? INSTALLATION_NAME : NULL,
			    .admission = find_admission},
		.cross_check = {policy, inventory->cluster_minor, &audit->findings},
		.inventory = inventory,
		.home = home,
		.audit = audit,
	};

	MAP_EACH (namespace, &inventory->namespaces, struct inventory_namespace, entry)
		TRY(check_namespace(&survey, namespace));
	cross_check_merge(&audit->findings);
	LIST_EACH (finding, &inventory->findings)
		TRY(findings_add(&audit->findings, finding));
	TRY(installation_check(inventory, policy, &audit->findings));
	TRY(escalation_check(&survey.cluster, &audit->findings));
	TRY(escalation_check_aggregation(inventory->rbac, &audit->findings));
	TRY(note_undefined_roles(&survey));
	if (inventory->releases)
		TRY(unexamined_add(
			&audit->unexamined, (struct unexamined_subject){.origin = inventory->first_release},
			"what Helm releases install (%zu, starting here); audit the output of \"helm template\", or the cluster",
			inventory->releases));
	TRY(secret_check_open(inventory, audit));
	TRY(secret_check_stalled(inventory, audit));
	TRY(secret_check_reach(inventory, &survey.cluster, audit));
	TRY(check_quota_trees(inventory, audit));
	audit_sort(audit);
	return 0;
}
