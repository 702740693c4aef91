/* The audit as one page, with no script and nothing to fetch. Other people's text appears only as the content
 * of elements, through write_text. */
#include "base/cleanup.h"
#include "base/text.h"
#include "report/audit_html_style.h"
#include "report/audit_report.h"
#include "report/audit_view.h"

enum { TILES_IN_VIEW = 24, STEPS_IN_A_ROW = 2 };

/* As on a terminal, what is not printable ASCII shows as \xNN, so that no name poses as another. */
static void write_text(FILE *out, const char *text)
{
	static const char *const entities[] = {
		['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};

	for (; *text; text++) {
		const unsigned char byte = (unsigned char)*text;

		if (byte < ARRAY_SIZE(entities) && entities[byte])
			fputs(entities[byte], out);
		else
			text_write_printable(out, (const char[]){*text, '\0'});
	}
}

static void write_between(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	write_text(out, text);
	fputs(after, out);
}

static void write_place(FILE *out, const char *file, size_t line)
{
	if (!file)
		return;
	fputs("<code class=place>", out);
	audit_write_place(out, write_text, file, line);
	fputs("</code> ", out);
}

static void write_object(FILE *out, const char *before, const struct finding *finding, const char *after)
{
	fputs(before, out);
	audit_write_object(out, write_text, finding->kind, finding->namespace, finding->name);
	fputs(after, out);
}

static void write_header(FILE *out, const struct audit *audit, const struct audit_view *view)
{
	fprintf(out, "<header><h1>Ways out of a namespace</h1>\n<p class='verdict %s'>",
		audit_failing(audit) || audit_has_errors(audit) ? "critical" : "good");
	audit_write_verdict(out, audit);
	fputs("</p>\n<ul class=counts>", out);
	for (size_t i = SEVERITY_COUNT; i-- > 0;) {
		const char *name = severity_name((enum severity)i);

		if (view->by_severity[i])
			fprintf(out, "<li class='badge %s'>%zu %s</li>", name, view->by_severity[i], name);
	}
	fputs("</ul>\n<p class=soft>", out);
	audit_write_input(out, write_text, audit);
	fputs(" Audited by podfence " PODFENCE_VERSION ".</p></header>\n", out);
}

static bool could_tighten(const struct audit_namespace *namespace)
{
	if (text_equal(namespace->strictest, "restricted"))
		return !text_equal(namespace->level, "restricted");
	return text_equal(namespace->strictest, "baseline") && !text_equal(namespace->level, "baseline") &&
	       !text_equal(namespace->level, "restricted");
}

static void write_tile(FILE *out, const struct audit_tally *tally)
{
	const struct audit_namespace *namespace = tally->namespace;

	if (tally->findings) {
		fprintf(out, "<li class='tile %s'><header><a href='#group-%zu'>", severity_name(tally->worst),
			tally->first_group);
		write_between(out, "<b>", namespace->name, "</b></a>");
		fprintf(out, "<span>%zu finding%s, %s%s</span>", tally->findings,
			text_plural(tally->findings), tally->findings > 1 ? "up to " : "",
			severity_name(tally->worst));
	} else {
		const char *tone = text_equal(namespace->level, "unknown") ? "unknown" : "good";

		fprintf(out, "<li class='tile %s'><header>", namespace->exempt ? "exempt" : tone);
		write_between(out, "<b>", namespace->name, "</b><span>no findings</span>");
	}
	write_between(out, "</header><dl><dt>Enforces<dd>", namespace->level, *namespace->version ? ":" : "");
	write_between(out, "", namespace->version, "<dt>Could enforce");
	write_between(out, could_tighten(namespace) && !namespace->exempt ? "<dd class=better>" : "<dd>",
		      namespace->strictest, "");
	if (namespace->exempt)
		fputs("<dt>Guard<dd>exempt", out);
	if (namespace->blocker)
		write_between(out, "<dt>Held back by<dd>", namespace->blocker, "");
	fprintf(out, "<dt>Workloads<dd>%zu</dl></li>\n", namespace->workloads);
}

static void write_namespaces(FILE *out, const struct audit_view *view)
{
	if (view->tallies.count == 0)
		return;
	fputs("<h2>Namespaces</h2>\n<ul class=tiles>\n", out);
	for (size_t i = 0; i < view->tallies.count; i++) {
		if (i == TILES_IN_VIEW)
			fprintf(out,
				"</ul><details><summary>%zu more, none worse</summary><ul class=tiles>\n",
				view->tallies.count - i);
		write_tile(out, &view->tallies.items[i]);
	}
	fputs(view->tallies.count > TILES_IN_VIEW ? "</ul></details>\n" : "</ul>\n", out);
}

static void write_chain(FILE *out, const struct finding *finding)
{
	if (finding->chain_length == 0)
		return;
	fprintf(out, "<ol class='chain%s'>", finding->chain_length <= STEPS_IN_A_ROW ? " row" : "");
	write_object(out, "<li><span class=node>", finding, "</span></li>\n");
	for (const struct finding_step *step = finding->chain; step < finding->chain + finding->chain_length;
	     step++) {
		write_between(out, "<li><span class=step><b>", step->action, "</b><i></i>");
		write_between(out, "<small>", step->grant ?: "", "</small></span>");
		write_between(out, "<span class=node>", step->outcome, "</span></li>\n");
	}
	fputs("</ol>\n", out);
}

static void write_finding(FILE *out, const struct finding *finding)
{
	fprintf(out, "<header><span class=badge>%s</span>", severity_name(finding->severity));
	write_object(out, "<h3>", finding, "</h3>");
	write_between(out, "<code class=soft>", finding->check, "</code>");
	write_place(out, finding->file, finding->line);
	write_between(out, "</header>\n<p>", finding->message, "</p>\n");
	write_chain(out, finding);
	write_between(out, "<p class=fix><b>Fix</b> ", finding->fix, "</p>\n");
}

static void write_group(FILE *out, const struct audit_group *group, size_t index)
{
	const struct finding *const *findings = group->findings.items;

	fprintf(out, "<article id=group-%zu class=%s>", index, severity_name(findings[0]->severity));
	write_finding(out, findings[0]);
	if (group->findings.count > 1) {
		write_object(out, "<details><summary>Likewise ", findings[1], "");
		if (group->findings.count > 2)
			fprintf(out, " and %zu more", group->findings.count - 2);
		fputs("</summary>\n", out);
		for (size_t i = 1; i < group->findings.count; i++) {
			fputs("<section>", out);
			write_finding(out, findings[i]);
			fputs("</section>\n", out);
		}
		fputs("</details>", out);
	}
	fputs("</article>\n", out);
}

static void write_unexamined(FILE *out, const struct unexamined_list *list)
{
	if (list->count == 0)
		return;
	fputs("<h2>Not examined</h2>\n<ul class=list>\n", out);
	LIST_EACH (item, list) {
		fputs(item->is_error ? "<li><span class='badge critical'>unreadable</span> <b>" : "<li><b>",
		      out);
		audit_write_object(out, write_text, item->kind, item->namespace, item->name);
		fputs("</b> ", out);
		write_place(out, item->file, item->line);
		write_between(out, "<br>", item->reason, "</li>\n");
	}
	fputs("</ul>\n", out);
}

static void write_accepted(FILE *out, const struct audit *audit)
{
	if (audit->accepted.count == 0)
		return;
	fputs("<h2>Accepted by the baseline</h2>\n<ul class=list>\n", out);
	LIST_EACH (accepted, &audit->accepted) {
		const char *severity = severity_name(accepted->finding.severity);

		fprintf(out, "<li><span class='badge %s'>%s</span> ", severity, severity);
		write_object(out, "<b>", &accepted->finding, "</b> ");
		write_between(out, "<code class=soft>", accepted->finding.check, "</code>");
		write_between(out, "<br>", accepted->finding.message, "");
		if (accepted->reason) {
			write_between(out, "<br><small>Waived until ", accepted->expires ?: "", ": ");
			write_between(out, "", accepted->reason, "</small>");
		}
		fputs("</li>\n", out);
	}
	fputs("</ul>\n", out);
}

int audit_html_print(FILE *out, const struct audit *audit)
{
	CLEANUP_DONE(audit_view_done) struct audit_view view = {0};

	TRY(audit_view_make(&view, audit));
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
		"<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
		"<meta name=viewport content='width=device-width,initial-scale=1'>\n"
		"<title>podfence audit</title>\n<style>\n%s</style></head><body>\n",
		audit_html_style);
	write_header(out, audit, &view);
	fputs("<main>\n", out);
	write_namespaces(out, &view);
	if (view.groups.count)
		fputs("<h2>Findings</h2>\n", out);
	for (size_t i = 0; i < view.groups.count; i++)
		write_group(out, view.groups.items[i], i);
	write_unexamined(out, &audit->unexamined);
	write_accepted(out, audit);
	fputs("</main></body></html>\n", out);
	return 0;
}
