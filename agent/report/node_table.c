#include "report/node_report.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/table.h"

static unsigned long long total_of(const json_t *usage, const char *outcome)
{
	return (unsigned long long)json_integer_value(JSON_AT(usage, outcome, "refuse")) +
	       (unsigned long long)json_integer_value(JSON_AT(usage, outcome, "fence"));
}

static void print_line(FILE *out, const char *label, const char *text)
{
	fprintf(out, "%-14s", label);
	text_write_printable(out, text);
	putc('\n', out);
}

/* A list of strings, or of uplinks. */
static void print_list(FILE *out, const char *label, const json_t *list)
{
	const json_t *item;
	size_t index;

	fprintf(out, "%-14s%s", label, json_array_size(list) ? "" : "none");
	json_array_foreach (list, index, item) {
		fputs(index ? ", " : "", out);
		text_write_printable(out, json_string_value(item) ?: JSON_TEXT_OR_EMPTY(item, "name"));
		if (JSON_TEXT(item, "hook"))
			fputs(text_equal(JSON_TEXT(item, "hook"), "tcx") ? " (tcx)" : " (clsact)", out);
	}
	putc('\n', out);
}

static const char *state_of(const json_t *document)
{
	if (JSON_TEXT(document, "problem"))
		return "NOT READY";
	if (json_is_true(JSON_AT(document, "enforcing")))
		return "enforcing";
	return text_equal(JSON_TEXT(document, "mode"), "observe") ? "observing: counts, and lets through"
								  : "disabled";
}

static void print_summary(FILE *out, const json_t *document)
{
	const struct {
		const char *label, *text;
	} lines[] = {
		{"Guard:", state_of(document)},
		{"Problem:", JSON_TEXT(document, "problem")},
		{"Since:", JSON_TEXT(document, "watchingSince")},
		{"Agent:", json_is_true(JSON_AT(document, "agentRunning"))
				   ? "running"
				   : "not running, so every new pod is guarded"},
		{"Policy:", JSON_TEXT(document, "policy", "hash")},
		{"Refused:", JSON_TEXT(document, "policy", "error")},
		{"Cloud:", JSON_TEXT(document, "cloud")},
		{"Proxy:", json_is_true(JSON_AT(document, "metadataProxy"))
				   ? "pods may call the node's metadata proxy"
				   : NULL},
	};

	EACH (line, lines)
		if (line->text)
			print_line(out, line->label, line->text);
	print_list(out, "Destinations:", JSON_AT(document, "destinations"));
	print_list(out, "Refuse on:", JSON_AT(document, "cgroups"));
	print_list(out, "Fence on:", JSON_AT(document, "uplinks"));
}

static void add_usage(struct table *table, const json_t *usage)
{
	char span[CLOCK_TEXT_SIZE];
	int64_t seen_ms;

	table_cell(table, "%llu", total_of(usage, "denied"));
	table_cell(table, "%llu", total_of(usage, "wouldDeny"));
	table_cell(table, "%" JSON_INTEGER_FORMAT, json_integer_value(JSON_AT(usage, "admitted")));
	if (clock_parse_time(JSON_TEXT_OR_EMPTY(usage, "lastSeen"), &seen_ms) == 0)
		table_cell(table, "%s ago", clock_format_span(clock_wall_ms() - seen_ms, span));
	else
		table_cell(table, "-");
	table_cell(table, "%s", JSON_TEXT_OR_EMPTY(usage, "process"));
}

static int print_pods(FILE *out, const json_t *document)
{
	CLEANUP_DONE(table_done) struct table table = {0};
	const json_t *pod, *unattributed = JSON_AT(document, "unattributed");
	size_t index;

	TABLE_HEAD(&table, "NAMESPACE", "POD", "VERDICT", "DENIED", "WOULD DENY", "ADMITTED", "LAST SEEN",
		   "PROCESS");
	json_array_foreach (JSON_AT(document, "pods"), index, pod) {
		table_cell(&table, "%s", JSON_TEXT_OR_EMPTY(pod, "namespace"));
		table_cell(&table, "%s%s", JSON_TEXT(pod, "name") ?: JSON_TEXT_OR_EMPTY(pod, "uid"),
			   json_is_true(JSON_AT(pod, "running")) ? "" : " (finished)");
		table_cell(&table, "%s", JSON_TEXT_OR_EMPTY(pod, "verdict"));
		add_usage(&table, pod);
	}
	if (JSON_TEXT(unattributed, "lastSeen")) {
		table_cell(&table, "-");
		table_cell(&table, "(not attributed)");
		table_cell(&table, "-");
		add_usage(&table, unattributed);
	}
	if (table.cells.count == table.columns)
		return 0;
	putc('\n', out);
	return table_print(&table, out);
}

static void print_findings(FILE *out, const json_t *findings)
{
	static const struct {
		const char *before, *key;
	} parts[] = {{"\n", "severity"}, {" ", "check"},      {": ", "kind"},      {" ", "namespace"},
		     {"/", "name"},      {"\n  ", "message"}, {"\n  Fix: ", "fix"}};
	const json_t *finding;
	size_t index;

	json_array_foreach (findings, index, finding) {
		EACH (part, parts) {
			if (text_equal(part->key, "name") &&
			    text_equal(JSON_TEXT(finding, "kind"), "Namespace"))
				continue;
			fputs(part->before, out);
			text_write_printable(out, JSON_TEXT_OR_EMPTY(finding, part->key));
		}
		putc('\n', out);
	}
}

int node_report_table(FILE *out, const json_t *document)
{
	print_summary(out, document);
	TRY(print_pods(out, document));
	print_findings(out, JSON_AT(document, "findings"));
	return 0;
}
