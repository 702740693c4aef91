#include "control/surveyor_audit.h"

#include "base/clock.h"
#include "base/file.h"
#include "kube/blocking.h"
#include "rules/baseline.h"
#include "rules/installation.h"
#include "rules/survey.h"

struct intake {
	struct source source;
	struct inventory *inventory;
	const atomic_bool *wanted;
};

static void intake_done(struct intake *intake)
{
	if (intake->inventory)
		workloads_take_back(intake->inventory);
	inventory_free(intake->inventory);
	source_done(&intake->source);
}

static int check_wanted(const struct intake *intake)
{
	return *intake->wanted ? 0 : error_set(-EINTR, "no longer wanted");
}

static int take_object(struct source *source, const struct object *object)
{
	const struct intake *intake = CONTAINER_OF(source, struct intake, source);

	return check_wanted(intake) ?: inventory_add(intake->inventory, object);
}

static int list_kinds(struct intake *intake, struct kube_client *client, const struct source_kind *kind)
{
	for (; kind->kind; kind++)
		if (!pod_kind_is_known(kind->group, kind->kind))
			TRY(check_wanted(intake) ?: source_list(&intake->source, client, kind));
	return 0;
}

static int examine(struct kube_client *client, const struct workloads *workloads, const atomic_bool *wanted,
		   struct audit *audit)
{
	CLEANUP_DONE(intake_done)
	struct intake intake = {.source = {.visit = take_object, .namespace = "", .audit = audit},
				.wanted = wanted};
	CLEANUP(json_decref) json_t *version = NULL;
	CLEANUP(policy_free) struct policy *policy = NULL;

	TRY(inventory_new(RBAC_FROM_CLUSTER, &intake.inventory));
	TRY(kube_get(client, "/version", &version));
	intake.inventory->cluster_minor = namespace_cluster_minor(JSON_TEXT(version, "gitVersion"));
	TRY(list_kinds(&intake, client, source_rbac_kinds));
	TRY(list_kinds(&intake, client, source_audit_kinds));
	TRY(workloads_lend(workloads, intake.inventory, audit));
	TRY(inventory_note_unlisted(intake.inventory, &audit->unexamined));
	TRY(inventory_finish(intake.inventory));
	TRY(installation_policy(intake.inventory, audit, &policy));
	return survey_run(intake.inventory, policy, audit);
}

static int apply_baseline(const char *path, struct audit *audit)
{
	CLEANUP_DONE(baseline_done) struct baseline baseline = {0};
	CLEANUP(free) char *text = NULL;
	size_t size;

	TRY(file_read(path, BASELINE_SIZE_LIMIT, &text, &size));
	TRY(baseline_parse(&baseline, path, text, size));
	return baseline_apply(&baseline, clock_wall_ms(), audit);
}

int surveyor_audit(struct kube_client *client, const struct workloads *workloads, const char *baseline_path,
		   const atomic_bool *wanted, struct audit *audit)
{
	TRY(examine(client, workloads, wanted, audit));
	/* A broken baseline must not hide the findings. */
	if (baseline_path && apply_baseline(baseline_path, audit) < 0)
		return unexamined_add(&audit->unexamined,
				      (struct unexamined_subject){.kind = "baseline", .is_error = true}, "%s",
				      error_message());
	return 0;
}
