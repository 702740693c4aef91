#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/file_replace.h"
#include "base/path.h"
#include "base/text.h"
#include "cmd/cluster_options.h"
#include "cmd/input.h"
#include "kube/blocking.h"
#include "report/audit_report.h"
#include "rules/baseline.h"
#include "rules/installation.h"
#include "rules/survey.h"

struct intake {
	struct source source;
	struct inventory *inventory;
};

static const struct command_option options[] = {
	OUTPUT_OPTION(AUDIT_FORMATS, "The report's format"),
	{.name = "fail-on",
	 .argument = "SEVERITY",
	 .help = "Exit 1 for a finding at or above this",
	 .fallback = "high",
	 .choices = "info|low|medium|high|critical"},
	{.name = "policy",
	 .argument = "FILE",
	 .help = "Judge by this policy, in place of the installed one or the default"},
	{.name = "baseline",
	 .argument = "FILE",
	 .help = "Accept the findings that this file knows or waives"},
	{.name = "write-baseline",
	 .argument = "FILE",
	 .help = "Record today's findings in this file, keeping its waivers"},
	{.name = "quota-name",
	 .argument = "NAME",
	 .help = "The ResourceQuota that is a budget, if not the controller's or " QUOTA_BUDGET_NAME},
	{.name = "kubernetes-version",
	 .argument = "VERSION",
	 .help = "Judge Pod Security as this version does, such as v1.34, in place of the cluster's or the newest"},
	{0},
};

static void intake_done(struct intake *intake)
{
	inventory_free(intake->inventory);
	source_done(&intake->source);
}

static int take_object(struct source *source, const struct object *object)
{
	return inventory_add(CONTAINER_OF(source, struct intake, source)->inventory, object);
}

static int read_cluster(const struct invocation *invocation, struct intake *intake)
{
	CLEANUP(kube_client_free) struct kube_client *client = NULL;
	CLEANUP(json_decref) json_t *version = NULL;
	struct inventory *inventory = intake->inventory;
	const int opened = cluster_options_open(invocation, NULL, &client);

	if (opened < 0)
		return opened == -ENODEV ? error_set(opened, "%s; to audit manifests, name them with -f",
						     error_message())
					 : opened;
	TRY(kube_get(client, "/version", &version));
	inventory->cluster_minor =
		inventory->cluster_minor ?: namespace_cluster_minor(JSON_TEXT(version, "gitVersion"));
	TRY(input_read_cluster(client, source_rbac_kinds, &intake->source));
	TRY(input_read_cluster(client, source_audit_kinds, &intake->source));
	return inventory_note_unlisted(inventory, &intake->source.audit->unexamined);
}

static int read_input(const struct invocation *invocation, struct intake *intake)
{
	const char *version = invocation_value(invocation, "kubernetes-version");
	const bool from_files = input_is_files(invocation);

	TRY(inventory_new(from_files ? RBAC_FROM_FILES : RBAC_FROM_CLUSTER, &intake->inventory));
	intake->inventory->quota_trees.budget_name = invocation_value(invocation, "quota-name");
	if (version && !(intake->inventory->cluster_minor = namespace_cluster_minor(version)))
		return error_set(-EINVAL, "--kubernetes-version takes a version such as v1.34, not \"%s\"",
				 version);
	TRY(from_files ? input_read_files(invocation, &intake->source) : read_cluster(invocation, intake));
	return inventory_finish(intake->inventory);
}

static int examine(const struct invocation *invocation, struct audit *audit)
{
	CLEANUP_DONE(intake_done) struct intake intake = {.source = {.visit = take_object, .audit = audit}};
	CLEANUP(policy_free) struct policy *policy = NULL;
	const char *policy_path = invocation_value(invocation, "policy");
	const char *only = input_is_files(invocation) ? NULL : invocation_value(invocation, "namespace");

	if (policy_path)
		TRY((audit->policy = strdup(policy_path)) ? policy_read(policy_path, &policy)
							  : error_no_memory());
	TRY(read_input(invocation, &intake));
	if (!policy)
		TRY(installation_policy(intake.inventory, audit, &policy));
	if (only && !inventory_find_namespace(intake.inventory, only) &&
	    !inventory_lacks(intake.inventory, "Namespace"))
		return error_set(-ENOENT, "the cluster has no namespace \"%s\"", only);
	TRY(survey_run(intake.inventory, policy, audit));
	if (only)
		audit_keep_namespace(audit, only);
	return 0;
}

/* The file to be written gives the waivers unless --baseline does, and need not exist yet. */
static int read_baseline(const struct invocation *invocation, struct baseline *baseline)
{
	const char *given = invocation_value(invocation, "baseline"),
		   *target = invocation_value(invocation, "write-baseline");
	const char *path = given ?: target;
	CLEANUP(free) char *text = NULL;
	struct stat status;
	size_t size;

	if (target && stat(target, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(-EINVAL, "--write-baseline needs a regular file, and %s is none", target);
	if (given && target && !text_equal(given, target) && access(target, F_OK) == 0)
		return error_set(
			-EEXIST,
			"%s exists, and its waivers would be lost: remove it, or leave out --baseline",
			target);
	if (!path)
		return 0;

	const int result = file_read(path, BASELINE_SIZE_LIMIT, &text, &size);

	if (!given && (result == -ENOENT || (result == 0 && size == 0)))
		return 0;
	return result < 0 ? result : baseline_parse(baseline, path, text, size);
}

static int write_baseline(const char *path, struct baseline *baseline, const struct audit *audit)
{
	CLEANUP_DONE(text_stream_done) struct text_stream stream = {0};
	CLEANUP(free) char *resolved = realpath(path, NULL) ?: strdup(path);
	CLEANUP(free) char *name = resolved ? strdup(resolved) : NULL;

	if (audit_has_errors(audit))
		return error_set(-EINVAL, "%s is not written, since part of the input could not be read",
				 path);
	TRY(name ? text_stream_open(&stream) : error_no_memory());
	TRY(baseline_write(stream.out, baseline, &audit->findings));
	TRY(text_stream_finish(&stream));
	baseline_done(baseline);
	TRY(baseline_parse(baseline, path, stream.text, stream.size));
	return file_replace(dirname(resolved), path_last_name(name), stream.text, stream.size, 0644);
}

static int apply_baseline(const struct baseline *baseline, struct audit *audit)
{
	CLEANUP_DONE(strings_done) struct strings expired = {0};
	const int64_t now_ms = clock_wall_ms();

	TRY(baseline_list_expired(baseline, now_ms, &expired));
	LIST_EACH (sentence, &expired)
		text_write_line(stderr, "podfence: ", *sentence);
	return baseline->known ? baseline_apply(baseline, now_ms, audit) : 0;
}

static int run(const struct invocation *invocation)
{
	CLEANUP_DONE(audit_done) struct audit audit = {0};
	CLEANUP_DONE(baseline_done) struct baseline baseline = {0};
	const char *format = invocation_value(invocation, "output"),
		   *target = invocation_value(invocation, "write-baseline");

	TRY(severity_parse(invocation_value(invocation, "fail-on"), &audit.fail_on));
	TRY(read_baseline(invocation, &baseline));
	TRY(examine(invocation, &audit));
	/* The table lists them itself, but any report may be on its way to a file. */
	if (target || !text_equal(format, "table") || !isatty(STDOUT_FILENO))
		input_print_errors(&audit);
	if (target)
		TRY(write_baseline(target, &baseline, &audit));
	TRY(apply_baseline(&baseline, &audit));
	TRY(report_audit(stdout, &audit, format));
	return audit_has_errors(&audit) ? EXIT_UNKNOWN : audit_failing(&audit) ? EXIT_FINDING : EXIT_WELL;
}

const struct command command_audit = {
	.name = "audit",
	.summary = "Find every way out of a namespace, in a cluster or in manifests",
	.description =
		"Reports who can get out of their namespace, by which chain, and the one change that stops it. It reads the\n"
		"cluster and changes nothing; with -f it reads manifests instead. With -f, -n is the namespace of objects\n"
		"that name none; in a cluster, it limits the report to that namespace.\n"
		"\n"
		"Exits 1 for a finding at or above --fail-on, and 2 when part of the input could not be read.",
	.options = {input_options, options, cluster_options},
	.examples = "podfence audit\n"
		    "podfence audit -f clusters/production --baseline podfence-baseline.yaml\n"
		    "helm template web ./chart | podfence audit -f - -n team-a -o sarif\n",
	.run = run,
};
