/* Any objects get an audit, in each format, with their text kept as text. Its baseline accepts all of it. */
#include "fuzz/fuzz.h"
#include "kube/source.h"
#include "report/audit_report.h"
#include "rules/baseline.h"
#include "rules/installation.h"
#include "rules/survey.h"

struct intake {
	struct source source;
	struct inventory *inventory;
};

static int take_object(struct source *source, const struct object *object)
{
	return inventory_add(CONTAINER_OF(source, struct intake, source)->inventory, object);
}

static void examine(enum rbac_source from, struct audit *audit)
{
	CLEANUP(inventory_free) struct inventory *inventory = NULL;
	CLEANUP(policy_free) struct policy *policy = NULL;
	CLEANUP_DONE(strings_done) struct strings paths = {0};

	REQUIRE(inventory_new(from, &inventory) == 0 && strings_add(&paths, fuzz_input_path) == 0);

	struct intake intake = {{.visit = take_object, .namespace = "default", .audit = audit}, inventory};

	REQUIRE(source_read_files(&intake.source, &paths) == 0);
	REQUIRE(inventory_finish(inventory) == 0);
	REQUIRE(installation_policy(inventory, audit, &policy) == 0);
	REQUIRE(survey_run(inventory, policy, audit) == 0);
	source_done(&intake.source);
}

static void check_reports(const struct audit *audit)
{
	CLEANUP(json_decref) json_t *json = fuzz_require_json(OUTPUT_OF(out, audit_json_print(out, audit)));
	char *page = OUTPUT_OF(out, audit_html_print(out, audit));

	REQUIRE(json_array_size(JSON_AT(json, "findings")) == audit->findings.count);
	REQUIRE(!strstr(page, "<script"));
	fuzz_require_plain(page);
	fuzz_require_plain(OUTPUT_OF(out, audit_table_print(out, audit)));
	json_decref(fuzz_require_json(OUTPUT_OF(out, audit_sarif_print(out, audit))));
}

/* The rules differ for a live cluster, and the size decides which this is. */
void fuzz_one(const char *text, size_t size)
{
	CLEANUP_DONE(audit_done) struct audit audit = {.input = strndup(text, 20)};
	CLEANUP_DONE(baseline_done) struct baseline baseline = {0};

	examine(size % 2 ? RBAC_FROM_CLUSTER : RBAC_FROM_FILES, &audit);
	check_reports(&audit);

	CLEANUP(free) char *written = OUTPUT_OF(out, baseline_write(out, &baseline, &audit.findings));

	REQUIRE(baseline_parse(&baseline, "baseline", written, strlen(written)) == 0);
	REQUIRE(baseline_apply(&baseline, 1, &audit) == 0 && audit.findings.count == 0);
}
