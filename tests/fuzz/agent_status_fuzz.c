/* Whatever a node answers, the reports are plain text, and the exemptions that are proposed have no wildcard.
 */
#include "fleet/callers.h"
#include "fuzz/fuzz.h"
#include "report/fleet_report.h"
#include "report/node_report.h"

static void check_proposal(const struct denials *denials)
{
	CLEANUP(policy_free) struct policy *proposed = NULL;
	char *values = OUTPUT_OF(out, denials_report_values(out, denials));

	REQUIRE(policy_parse("values", values, strlen(values), &proposed) == 0);
	LIST_EACH (rule, &proposed->exempt)
		REQUIRE(text_equal(rule->namespace, "kube-system") ||
			(rule->service_account && !strchr(rule->namespace, '*') &&
			 !strchr(rule->service_account, '*')));
	fuzz_require_plain(values);
}

void fuzz_one(const char *text, size_t size)
{
	static struct policy *policy;
	CLEANUP(json_decref) json_t *status = NULL;

	if (agent_status_parse(0, &(struct kube_response){.body = (char *)text, .size = size}, &status) < 0)
		return;
	REQUIRE(policy || policy_read(NULL, &policy) == 0);

	CLEANUP_DONE(denials_done) struct denials denials = {.policy = policy};
	CLEANUP_DONE(callers_done) struct callers callers = {.denials = &denials};

	REQUIRE(callers_add_node(&callers, "one", status) == 0 &&
		callers_add_node(&callers, "two", status) == 0);
	REQUIRE(callers_finish(&callers) == 0);
	fuzz_require_plain(OUTPUT_OF(out, node_report_table(out, status)));
	fuzz_require_plain(OUTPUT_OF(out, denials_report_table(out, &denials)));
	json_decref(fuzz_require_json(OUTPUT_OF(out, denials_report_json(out, &denials))));
	check_proposal(&denials);
}
