#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/fleet_report.h"
#include "report/fleet_text.h"
#include "report/table.h"

static const char *standing_of(const struct caller *caller)
{
	static const char *const standings[] = {[VERDICT_GUARDED] = "denied",
						[VERDICT_OBSERVED] = "let through",
						[VERDICT_EXEMPT] = "exempt"};

	return standings[caller->decision.verdict];
}

static int print_callers(FILE *out, const struct denials *denials)
{
	CLEANUP_DONE(table_done) struct table table = {0};
	char age[2 * CLOCK_TEXT_SIZE];

	TABLE_HEAD(&table, "NAMESPACE", "WORKLOAD", "SERVICE ACCOUNT", "PROCESS", "DENIED", "WOULD DENY",
		   "NODES", "LAST SEEN", "NOW");
	LIST_EACH (caller, &denials->callers) {
		table_cell(&table, "%s", caller->identity.namespace);
		table_cell(&table, "%s", caller_workload(&caller->identity));
		table_cell(&table, "%s", caller->identity.service_account);
		table_cell(&table, "%s", caller->calls.process);
		table_cell(&table, "%" PRIu64, caller->calls.denied);
		table_cell(&table, "%" PRIu64, caller->calls.would_deny);
		table_cell(&table, "%zu", caller->nodes);
		table_cell(&table, "%s", fleet_text_age(caller->calls.last_ms, age));
		table_cell(&table, "%s", standing_of(caller));
	}
	return table_print(&table, out);
}

static void print_unattributed(FILE *out, const struct calls *calls)
{
	char age[2 * CLOCK_TEXT_SIZE];

	if (calls_stopped(calls))
		fprintf(out,
			"\nFrom no pod that can be named: %" PRIu64 " denied and %" PRIu64
			" would be, last %s. The agents' logs name the device.\n",
			calls->denied, calls->would_deny, fleet_text_age(calls->last_ms, age));
}

static void print_unused_rules(FILE *out, const struct denials *denials)
{
	const char *heading = "\nExemptions that nobody used:\n";
	char text[POLICY_RULE_TEXT_SIZE];

	for (size_t i = 0; i < denials->policy->exempt.count && denials->nodes && !denials->narrowed; i++)
		if (!denials->rule_calls[i])
			fprintf(out, "%s  %s\n", TAKE_AND_SET(heading, ""),
				policy_rule_format(&denials->policy->exempt.items[i], text));
}

static void print_coverage(FILE *out, const struct denials *denials)
{
	const int64_t now = clock_wall_ms();
	char shortest[CLOCK_TEXT_SIZE], longest[CLOCK_TEXT_SIZE];

	fprintf(out, "\nMode %s. %zu node%s answered", policy_mode_name(denials->policy->mode),
		denials->nodes, text_plural(denials->nodes));
	if (denials->last_watching_ms) {
		clock_format_span(MAX(now - denials->last_watching_ms, 0), shortest);
		clock_format_span(MAX(now - denials->first_watching_ms, 0), longest);
		fprintf(out, ", watching for %s", shortest);
		if (!text_equal(shortest, longest))
			fprintf(out, " to %s", longest);
	}
	fputs(".\n", out);
	if (denials->lagging_nodes)
		fprintf(out, "The latest policy has yet to reach %zu of them.\n", denials->lagging_nodes);
}

int denials_report_table(FILE *out, const struct denials *denials)
{
	if (denials->callers.count)
		TRY(print_callers(out, denials));
	else
		fprintf(out, "No pod was denied, or would have been%s.\n",
			node_gaps_count_failed(&denials->gaps) ? ", on the nodes that answered" : "");
	print_unattributed(out, &denials->unattributed);
	print_unused_rules(out, denials);
	print_coverage(out, denials);
	if (denials_count_outstanding(denials))
		fputs("Give each caller workload identity. For those that need the node's, \"-o values\" prints exemptions.\n",
		      out);
	node_gaps_report(out, &denials->gaps, "Incomplete: callers on these nodes may be missing:");
	return 0;
}

static void print_field(FILE *out, const char *title, const char *value)
{
	if (!*value)
		return;
	fprintf(out, "%-17s", title);
	text_write_printable(out, value);
	putc('\n', out);
}

static void print_cure(FILE *out, const struct pod_story *story, const char *program)
{
	fputs("\nThe metadata service hands out the node's cloud credentials, so podfence keeps pods from it. A cloud SDK\n"
	      "then reports that it finds no credentials, or no region.\n\n"
	      "1. Give the pod an identity of its own: EKS Pod Identity or IRSA, Microsoft Entra Workload ID, or Workload\n"
	      "   Identity Federation for GKE. Set its region in the environment. Then restart it.\n",
	      out);
	if (text_after(story->reason, "neverExempt")) {
		fputs("2. No exemption can cover it while the policy lists it under neverExempt.\n", out);
		return;
	}
	fprintf(out,
		"2. If it must act as the node, the cluster's administrator can exempt its service account with\n"
		"   the chart values that this prints: %s denials -o values -n ",
		program);
	text_write_printable(out, story->identity.namespace);
	putc(' ', out);
	text_write_printable(out, story->identity.name);
	putc('\n', out);
}

void pod_story_report_text(FILE *out, const struct pod_story *story, const char *program)
{
	const struct calls *calls = &story->calls;
	char age[2 * CLOCK_TEXT_SIZE];

	print_field(out, "Pod:", story->identity.name);
	print_field(out, "Namespace:", story->identity.namespace);
	print_field(out, "Workload:", story->identity.workload);
	print_field(out, "Service account:", story->identity.service_account);
	print_field(out, "Node:", story->node);
	print_field(out, "Verdict:", story->verdict[0] ? story->verdict : "unknown");
	print_field(out, "Reason:", story->reason);
	if (!story->unasked[0])
		fprintf(out,
			"Calls:           %" PRIu64 " denied, %" PRIu64 " would be denied, %" PRIu64
			" admitted\n",
			calls->denied, calls->would_deny, calls->admitted);
	else if (story->verdict[0])
		fprintf(out, "Calls:           at least %" PRIu64 " denied, %" PRIu64 " would be denied\n",
			calls->denied, calls->would_deny);
	print_field(out, "Last call:", fleet_text_age(calls->last_ms, age));
	print_field(out, "Process:", calls->process);
	print_field(out, "Destination:", calls->destination);
	if (story->unasked[0]) {
		fputs("\nThis is from the pod's Events alone: ", out);
		text_write_printable(out, story->unasked);
		fputs(".\n", out);
	}
	if (!story->verdict[0])
		fputs("None tells of a denial, but Events expire. To test the pod, run \"podfence probe\" in it with kubectl debug.\n",
		      out);
	else if (text_equal(story->verdict, verdict_name(VERDICT_EXEMPT)) && calls->denied)
		fputs("\nIt was denied before it was exempt. Restart it: an SDK may remember its first failure.\n",
		      out);
	else if (!text_equal(story->verdict, verdict_name(VERDICT_EXEMPT)) && calls_stopped(calls))
		print_cure(out, story, program);
}
