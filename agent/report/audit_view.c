#include "report/audit_view.h"

#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

static bool is_in_name(char character)
{
	return isalnum((unsigned char)character) || character == '-';
}

/* The length of `name` if it stands whole at `at`, else 0. */
static size_t name_at(const char *text, const char *at, const char *name)
{
	const char *rest = at == text || !is_in_name(at[-1]) ? text_after(at, name) : NULL;

	return rest && !is_in_name(*rest) ? (size_t)(rest - at) : 0;
}

static char *likeness_key(const struct finding *finding)
{
	char *key = text_format("%d %s %s", finding->severity, finding->check, finding->message);
	char *end = key ? key + strlen(key) - strlen(finding->message) : NULL;

	if (!key)
		return NULL;
	for (const char *at = finding->message; *at; end++) {
		const size_t length = name_at(finding->message, at, finding->namespace)
					      ?: name_at(finding->message, at, finding->name);

		*end = (char)(length ? '\1' : *at);
		at += length ?: 1;
	}
	*end = '\0';
	return key;
}

static struct audit_group *find_group(struct audit_view *view, const struct finding *finding)
{
	CLEANUP(free) char *key = likeness_key(finding);
	struct audit_group *group =
		key ? MAP_FIND(&view->groups_by_key, key, struct audit_group, entry) : NULL;

	if (group || !key || !(group = ARENA_NEW(&view->arena, struct audit_group)))
		return group;

	const char *kept_key = arena_copy(&view->arena, key);
	struct audit_group **slot = NULL;

	if (kept_key && map_add(&view->groups_by_key, &group->entry, kept_key) == 0)
		slot = LIST_ADD(&view->groups);
	return slot ? *slot = group : NULL;
}

static int compare_with_name(const void *name, const void *tally)
{
	return strcmp(name, ((const struct audit_tally *)tally)->namespace->name);
}

static int compare_tallies(const struct audit_tally *a, const struct audit_tally *b)
{
	const int rank_a = a->findings ? (int)a->worst : -1 - a->namespace->exempt;
	const int rank_b = b->findings ? (int)b->worst : -1 - b->namespace->exempt;

	return (rank_b - rank_a) ?: strcmp(a->namespace->name, b->namespace->name);
}

static void tally_group(struct audit_view *view, size_t index)
{
	LIST_EACH (finding, &view->groups.items[index]->findings) {
		struct audit_tally *tally = bsearch((*finding)->namespace, view->tallies.items,
						    view->tallies.count, sizeof(*tally), compare_with_name);

		if (tally && tally->findings++ == 0) {
			tally->worst = (*finding)->severity;
			tally->first_group = index;
		}
	}
}

int audit_view_make(struct audit_view *view, const struct audit *audit)
{
	LIST_EACH (finding, &audit->findings) {
		struct audit_group *group = find_group(view, finding);
		const struct finding **slot = group ? LIST_ADD(&group->findings) : NULL;

		if (!slot)
			return error_no_memory();
		*slot = finding;
		view->by_severity[finding->severity]++;
	}
	LIST_EACH (namespace, &audit->namespaces) {
		struct audit_tally *tally = LIST_ADD(&view->tallies);

		if (!tally)
			return error_no_memory();
		tally->namespace = namespace;
	}
	for (size_t i = 0; view->tallies.count && i < view->groups.count; i++)
		tally_group(view, i);
	LIST_SORT(&view->tallies, compare_tallies);
	return 0;
}

void audit_view_done(struct audit_view *view)
{
	LIST_EACH (group, &view->groups)
		LIST_DONE(&(*group)->findings);
	LIST_DONE(&view->groups);
	LIST_DONE(&view->tallies);
	map_done(&view->groups_by_key);
	arena_done(&view->arena);
}

void audit_write_object(FILE *out, audit_write_text *write, const char *kind, const char *namespace,
			const char *name)
{
	const bool lives_outside = !*name || text_equal(kind, "User") || text_equal(kind, "Group");

	write(out, kind);
	if (*kind && *name)
		putc(' ', out);
	if (*namespace && !lives_outside && !text_equal(kind, "Namespace")) {
		write(out, namespace);
		putc('/', out);
	}
	write(out, name);
	if (*namespace && lives_outside) {
		fputs(" in ", out);
		write(out, namespace);
	}
}

void audit_write_place(FILE *out, audit_write_text *write, const char *file, size_t line)
{
	write(out, file);
	if (line)
		fprintf(out, ":%zu", line);
}

void audit_write_input(FILE *out, audit_write_text *write, const struct audit *audit)
{
	fprintf(out, "Read %zu object%s", audit->objects, plural(audit->objects));
	if (audit->files)
		fprintf(out, " in %zu file%s", audit->files, plural(audit->files));
	fputs(" from ", out);
	write(out, audit->input ?: "the input");
	if (audit->passed_over.count)
		fprintf(out, "; passed over %zu file%s with no Kubernetes object", audit->passed_over.count,
			plural(audit->passed_over.count));
	fputs(". Policy: ", out);
	write(out, audit->policy ?: "the default");
	putc('.', out);
}

void audit_write_verdict(FILE *out, const struct audit *audit)
{
	const size_t failing = audit_failing(audit);
	const char *fresh = audit->accepted.count ? "new " : "";

	if (audit_has_errors(audit))
		fputs("Incomplete: some input could not be read. ", out);
	if (failing)
		fprintf(out, "%zu %sfinding%s", failing, fresh, plural(failing));
	else
		fprintf(out, "No %sfinding", fresh);
	fprintf(out, " at or above %s", severity_name(audit->fail_on));
	if (audit->accepted.count)
		fprintf(out, "; %zu accepted by the baseline", audit->accepted.count);
	if (audit->unexamined.count)
		fprintf(out, "; %zu not examined", audit->unexamined.count);
	putc('.', out);
}
