#include <string.h>

#include "base/text.h"
#include "base/yaml_write.h"
#include "model/object_name.h"
#include "report/fleet_report.h"
#include "report/fleet_text.h"

DEFINE_PLAIN_LIST(caller_list, struct caller)

static int print_rule(FILE *out, const struct policy_rule *rule)
{
	CLEANUP(json_decref) json_t *json = fleet_json_rule(rule);
	CLEANUP(free) char *line = NULL;

	TRY(json ? yaml_format_flat(json, &line) : error_no_memory());
	fprintf(out, "  - %s", line);
	return 0;
}

/* A name from a node is checked like any input: a * in it would exempt others. */
static const char *find_obstacle(const struct caller *caller)
{
	if (caller->decision.rule)
		return "neverExempt lists it";
	if (!object_name_is_valid(caller->identity.namespace) ||
	    !object_name_is_valid(caller->identity.service_account))
		return "its service account is not known";
	return NULL;
}

static void print_left_out(FILE *out, const struct caller *caller, const char *obstacle)
{
	fputs("# Left out: ", out);
	text_write_printable(out, caller->identity.namespace);
	putc(' ', out);
	text_write_printable(out, caller_workload(&caller->identity));
	fprintf(out, ", since %s.\n", obstacle);
}

static int compare_accounts(const struct caller *a, const struct caller *b)
{
	return strcmp(a->identity.namespace, b->identity.namespace)
		       ?: strcmp(a->identity.service_account, b->identity.service_account);
}

static int compare_callers(const struct caller *a, const struct caller *b)
{
	return compare_accounts(a, b) ?: strcmp(caller_workload(&a->identity), caller_workload(&b->identity));
}

/* `count` callers, from `first` on, share one service account. */
static int print_exemption(FILE *out, struct caller *first, size_t count)
{
	CLEANUP(free) char *workload = text_printable(caller_workload(&first->identity));
	CLEANUP(free)
	char *reason = !workload   ? NULL
		       : count > 1 ? text_format("calls from %s and %zu more", workload, count - 1)
				   : text_format("calls from %s", workload);

	if (!reason)
		return error_no_memory();
	if (text_equal(first->identity.service_account, "default"))
		fputs("  # The next one covers every pod of its namespace that names no service account.\n",
		      out);
	return print_rule(out, &(struct policy_rule){.namespace = first->identity.namespace,
						     .service_account = first->identity.service_account,
						     .reason = reason});
}

static int choose_callers(FILE *out, const struct denials *denials, struct caller_list *chosen)
{
	LIST_EACH (caller, &denials->callers) {
		if (caller->decision.verdict == VERDICT_EXEMPT)
			continue;
		if (find_obstacle(caller)) {
			print_left_out(out, caller, find_obstacle(caller));
			continue;
		}
		TRY(LIST_PUSH(chosen, *caller));
	}
	LIST_SORT(chosen, compare_callers);
	return 0;
}

int denials_report_values(FILE *out, const struct denials *denials)
{
	CLEANUP_DONE(caller_list_done) struct caller_list chosen = {0};

	fputs("# For helm upgrade --reuse-values -f. Helm replaces a list, so this one repeats today's exemptions.\n",
	      out);
	if (node_gaps_count_failed(&denials->gaps))
		fputs("# INCOMPLETE: some nodes could not be asked.\n", out);
	TRY(choose_callers(out, denials, &chosen));
	fputs(denials->policy->exempt.count || chosen.count ? "exempt:\n" : "exempt: []\n", out);
	LIST_EACH (rule, &denials->policy->exempt)
		TRY(print_rule(out, rule));
	if (chosen.count)
		fputs("  # New. Each gets the node's cloud credentials, and so does an attacker who called: review them.\n",
		      out);
	for (size_t first = 0, next = 0; first < chosen.count; first = next) {
		while (next < chosen.count &&
		       compare_accounts(&chosen.items[first], &chosen.items[next]) == 0)
			next++;
		TRY(print_exemption(out, &chosen.items[first], next - first));
	}
	return 0;
}
