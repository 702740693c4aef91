#include "base/text.h"
#include "cmd/cluster_options.h"
#include "cmd/input.h"
#include "cmd/quotas_report.h"
#include "rules/rbac.h"

struct intake {
	struct source source;
	struct quota_survey survey;
};

static const struct command_option options[] = {
	OUTPUT_OPTION("table|json", "The report's format"),
	{.name = "quota-name",
	 .argument = "NAME",
	 .help = "The ResourceQuota that is a budget, if not the controller's or " QUOTA_BUDGET_NAME},
	{0},
};

static const char *const unused_arrays[] = {"managedFields", "env",        "volumes", "volumeMounts",
					    "tolerations",   "conditions", NULL};

/* Apart, so that --quota-name serves someone who may not list roles. */
static const struct source_kind naming_kinds[] = {
	{.group = RBAC_API_GROUP,
	 .kind = "ClusterRole",
	 .query = {.path = "/apis/" RBAC_API_GROUP "/v1/clusterroles",
		   .field_selector = "metadata.name=" QUOTA_ROLE}},
	{0},
};

static const struct source_kind kinds[] = {
	{.group = "", .kind = "Namespace", .query = {.path = "/api/v1/namespaces", .metadata_only = true}},
	{.group = "", .kind = "ResourceQuota", .query.path = "/api/v1/resourcequotas"},
	{.group = "", .kind = "Pod", .query = {.path = "/api/v1/pods", .unused_arrays = unused_arrays}},
	{.group = "", .kind = "PersistentVolumeClaim", .query.path = "/api/v1/persistentvolumeclaims"},
	{.group = "", .kind = "Service", .query.path = "/api/v1/services"},
	{0},
};

static void intake_done(struct intake *intake)
{
	quota_survey_done(&intake->survey);
	source_done(&intake->source);
}

static int take_object(struct source *source, const struct object *object)
{
	return quota_survey_add(&CONTAINER_OF(source, struct intake, source)->survey, object);
}

static int read_input(const struct invocation *invocation, struct source *source)
{
	CLEANUP(kube_client_free) struct kube_client *client = NULL;

	if (input_is_files(invocation))
		return input_read_files(invocation, source);
	TRY(cluster_options_open(invocation, NULL, &client));
	if (!invocation_value(invocation, "quota-name"))
		TRY(input_read_cluster(client, naming_kinds, source));
	return input_read_cluster(client, kinds, source);
}

static int run(const struct invocation *invocation)
{
	CLEANUP_DONE(audit_done) struct audit audit = {0};
	CLEANUP_DONE(intake_done)
	struct intake intake = {
		.source = {.visit = take_object, .audit = &audit},
		.survey = {.budget_name = invocation_value(invocation, "quota-name"),
			   .from_files = input_is_files(invocation)},
	};
	struct quota_survey *survey = &intake.survey;
	const char *only = survey->from_files ? NULL : invocation_value(invocation, "namespace");

	TRY(read_input(invocation, &intake.source));
	TRY(quota_survey_finish(survey, &audit.unexamined));
	input_print_errors(&audit);

	struct quota_node *node = only ? quota_tree_find(&survey->tree, only) : NULL;

	if (only && !(quota_node_is_member(node) && node->exists))
		return error_set(-ENOENT, "the namespace \"%s\" is in no tree of quotas", only);
	if (only) {
		survey->tops.items[0] = node;
		survey->tops.count = 1;
	}
	TRY(quota_survey_check(survey, &audit.findings, &audit.unexamined));
	audit_sort(&audit);
	TRY((invocation_wants(invocation, "json") ? quotas_report_json : quotas_report_table)(stdout, survey,
											      &audit));
	return audit_has_errors(&audit) ? EXIT_UNKNOWN : audit.findings.count ? EXIT_FINDING : EXIT_WELL;
}

const struct command command_quotas = {
	.name = "quotas",
	.summary = "Show each tree of quotas, with what is carved, used and left of each budget",
	.description =
		"Namespaces form a tree by the label " QUOTA_PARENT_LABEL
		". CARVED is the budgets below, and USED is what\n"
		"runs outside those. With -f, workloads count for their replicas, with their LimitRange's defaults, and -n\n"
		"is the namespace of objects that name none; in a cluster, -n shows that namespace and those below it.\n"
		"\n"
		"Exits 1 when a budget is overcommitted or a tree is unbounded, and 2 when part of the input could not be read.",
	.options = {input_options, options, cluster_options},
	.examples = "podfence quotas\n"
		    "podfence quotas -n acme -o json\n"
		    "podfence quotas -f tenants/\n",
	.run = run,
};
