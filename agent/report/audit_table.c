/* The audit for a terminal. It stays short however much was found, and counts what it leaves out. */
#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/audit_report.h"
#include "report/audit_view.h"
#include "report/table.h"

#define INDENT "          "

enum { GROUPS_PER_CHECK = 10, NAMES_PER_GROUP = 8, NAMESPACE_ROWS = 30, UNEXAMINED_LINES = 12 };

static void print_line(FILE *out, const char *before, const char *text)
{
	fprintf(out, INDENT "%s", before);
	text_write_printable(out, text);
	putc('\n', out);
}

static void print_object(FILE *out, const struct finding *finding)
{
	audit_write_object(out, text_write_printable, finding->kind, finding->namespace, finding->name);
	if (finding->file) {
		fputs(" (", out);
		audit_write_place(out, text_write_printable, finding->file, finding->line);
		putc(')', out);
	}
}

static void print_chain(FILE *out, const struct finding *finding)
{
	for (size_t i = 0; i < finding->chain_length; i++) {
		fprintf(out, INDENT "%zu. ", i + 1);
		text_write_printable(out, finding->chain[i].action);
		text_write_line(out, " -> ", finding->chain[i].outcome);
		if (finding->chain[i].grant)
			print_line(out, "   by ", finding->chain[i].grant);
	}
}

static void print_group(FILE *out, const struct audit_group *group)
{
	const struct finding *first = group->findings.items[0];
	const char *severity = severity_name(first->severity);

	putc('\n', out);
	for (size_t i = 0; i < strlen(INDENT); i++)
		putc(i < strlen(severity) ? toupper(severity[i]) : ' ', out);
	fprintf(out, "%s  ", first->check);
	print_object(out, first);
	putc('\n', out);
	print_line(out, "", first->message);
	print_chain(out, first);
	print_line(out, "Fix: ", first->fix);
	for (size_t i = 1; i < group->findings.count && i <= NAMES_PER_GROUP; i++) {
		fprintf(out, INDENT "%-10s", i == 1 ? "Likewise:" : "");
		print_object(out, group->findings.items[i]);
		putc('\n', out);
		if (!audit_fixes_alike(first, group->findings.items[i]))
			print_line(out, INDENT "  Fix: ", group->findings.items[i]->fix);
	}
	if (group->findings.count > NAMES_PER_GROUP + 1)
		fprintf(out, INDENT INDENT "and %zu more\n", group->findings.count - NAMES_PER_GROUP - 1);
}

static bool same_heading(const struct finding *a, const struct finding *b)
{
	return a->severity == b->severity && text_equal(a->check, b->check);
}

static void print_findings(FILE *out, const struct audit_view *view)
{
	size_t shown = 0, left_out = 0;

	for (size_t i = 0; i < view->groups.count; i++) {
		const struct audit_group *group = view->groups.items[i];
		const struct finding *first = group->findings.items[0];

		if (shown++ < GROUPS_PER_CHECK)
			print_group(out, group);
		else
			left_out += group->findings.count;
		if (i + 1 < view->groups.count &&
		    same_heading(first, view->groups.items[i + 1]->findings.items[0]))
			continue;
		if (left_out)
			fprintf(out,
				"\n" INDENT
				"And %zu more %s %s finding%s: -o html and -o json have them all.\n",
				left_out, severity_name(first->severity), first->check,
				text_plural(left_out));
		shown = left_out = 0;
	}
}

static const char *standing(const struct audit_tally *tally)
{
	if (tally->findings)
		return severity_name(tally->worst);
	return tally->namespace->exempt ? "exempt" : "";
}

static bool same_row(const struct audit_tally *a, const struct audit_tally *b)
{
	return text_equal(a->namespace->level, b->namespace->level) &&
	       text_equal(a->namespace->strictest, b->namespace->strictest) &&
	       text_equal(standing(a), standing(b));
}

/* One namespace, and how many others like it the row stands for. */
struct namespace_row {
	struct audit_tally tally;
	size_t others;
};

DEFINE_PLAIN_LIST(namespace_rows, struct namespace_row)

static int add_row(struct namespace_rows *rows, const struct audit_tally *tally, bool fold)
{
	LIST_EACH (row, rows) {
		if (fold && same_row(&row->tally, tally)) {
			row->others++;
			row->tally.findings += tally->findings;
			return 0;
		}
	}

	struct namespace_row *row = LIST_ADD(rows);

	if (!row)
		return error_no_memory();
	row->tally = *tally;
	return 0;
}

static int print_namespaces(FILE *out, const struct audit_view *view)
{
	CLEANUP_DONE(namespace_rows_done) struct namespace_rows rows = {0};
	CLEANUP_DONE(table_done) struct table table = {0};

	if (view->tallies.count == 0)
		return 0;
	LIST_EACH (tally, &view->tallies)
		TRY(add_row(&rows, tally, view->tallies.count > NAMESPACE_ROWS));
	TABLE_HEAD(&table, "NAMESPACE", "FINDINGS", "WORST", "ENFORCES", "COULD ENFORCE", "HELD BACK BY");
	LIST_EACH (row, &rows) {
		const struct audit_namespace *namespace = row->tally.namespace;
		const char *version = row->others ? "" : namespace->version;

		if (row->others)
			table_cell(&table, "%s and %zu more", namespace->name, row->others);
		else
			table_cell(&table, "%s%s", namespace->name, namespace->exempt ? " (exempt)" : "");
		table_cell(&table, "%zu", row->tally.findings);
		table_cell(&table, "%s", row->tally.findings ? standing(&row->tally) : "");
		table_cell(&table, "%s%s%s", namespace->level, *version ? ":" : "", version);
		table_cell(&table, "%s", namespace->strictest);
		table_cell(&table, "%s%s", namespace->blocker ?: "",
			   namespace->blocker && row->others ? ", ..." : "");
	}
	putc('\n', out);
	return table_print(&table, out);
}

/* Every error is shown, since each is a file to repair. */
static void print_unexamined(FILE *out, const struct unexamined_list *list)
{
	size_t shown = 0, left_out = 0;

	if (list->count)
		fputs("\nNOT EXAMINED\n", out);
	LIST_EACH (item, list) {
		if (!item->is_error && shown++ >= UNEXAMINED_LINES) {
			left_out++;
			continue;
		}
		fputs("  ", out);
		if (item->file) {
			audit_write_place(out, text_write_printable, item->file, item->line);
			fputs(": ", out);
		}
		audit_write_object(out, text_write_printable, item->kind, item->namespace, item->name);
		text_write_line(out, *item->kind || *item->name ? ": " : "", item->reason);
	}
	if (left_out)
		fprintf(out, "  And %zu more: -o html and -o json have them all.\n", left_out);
}

int audit_table_print(FILE *out, const struct audit *audit)
{
	CLEANUP_DONE(audit_view_done) struct audit_view view = {0};
	const char *separator = "";

	TRY(audit_view_make(&view, audit));
	audit_write_input(out, text_write_printable, audit);
	putc('\n', out);
	print_findings(out, &view);
	TRY(print_namespaces(out, &view));
	print_unexamined(out, &audit->unexamined);
	putc('\n', out);
	for (size_t i = SEVERITY_COUNT; i-- > 0;) {
		if (view.by_severity[i]) {
			fprintf(out, "%s%zu %s", separator, view.by_severity[i],
				severity_name((enum severity)i));
			separator = ", ";
		}
	}
	fputs(*separator ? ". " : "", out);
	audit_write_verdict(out, audit);
	putc('\n', out);
	return 0;
}
