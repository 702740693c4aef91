#include "report/audit_view.h"

#include <ctype.h>
#include <string.h>

#include "base/bisect.h"
#include "base/cleanup.h"
#include "base/text.h"

struct group_key {
	struct audit_group *group;
	struct map_entry entry;
};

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

/* The finding's severity, its check and `text`. With `masked`, its own name and namespace are left out. */
static char *make_key(const struct finding *finding, const char *text, bool masked)
{
	char *key = text_format("%d %d %s %s", masked, finding->severity, finding->check, text);

	if (!key || !masked)
		return key;

	char *end = key + strlen(key) - strlen(text);

	for (const char *at = text; *at; end++) {
		const size_t length =
			name_at(text, at, finding->namespace) ?: name_at(text, at, finding->name);

		*end = (char)(length ? '\1' : *at);
		at += length ?: 1;
	}
	*end = '\0';
	return key;
}

bool audit_fixes_alike(const struct finding *a, const struct finding *b)
{
	CLEANUP(free) char *first = make_key(a, a->fix, true);
	CLEANUP(free) char *second = make_key(b, b->fix, true);

	return text_equal(a->fix, b->fix) || (first && text_equal(first, second));
}

static struct audit_group *find_group(const struct audit_view *view, const char *key)
{
	const struct group_key *found = MAP_FIND(&view->groups_by_key, key, struct group_key, entry);

	return found ? found->group : NULL;
}

static int add_key(struct audit_view *view, const char *key, struct audit_group *group)
{
	if (find_group(view, key))
		return 0;

	struct group_key *added = ARENA_NEW(&view->arena, struct group_key);

	if (!added || !(key = arena_copy(&view->arena, key)))
		return error_no_memory();
	added->group = group;
	return map_add(&view->groups_by_key, &added->entry, key);
}

static struct audit_group *new_group(struct audit_view *view)
{
	struct audit_group *group = ARENA_NEW(&view->arena, struct audit_group);
	struct audit_group **slot = group ? LIST_ADD(&view->groups) : NULL;

	return slot ? *slot = group : NULL;
}

/* Chains that one change ends are one story too, and the longest tells it best. */
static int add_finding(struct audit_view *view, const struct finding *finding)
{
	CLEANUP(free) char *by_message = make_key(finding, finding->message, true);
	CLEANUP(free) char *by_fix = make_key(finding, finding->fix, false);
	const bool shares_fixes = text_equal(finding->check, "rbac-escalation");

	if (!by_message || !by_fix)
		return error_no_memory();

	struct audit_group *group = find_group(view, by_fix) ?: find_group(view, by_message) ?: new_group(view);
	const struct finding **slot = group ? LIST_ADD(&group->findings) : NULL;

	if (!slot)
		return error_no_memory();
	*slot = finding;
	if (finding->chain_length > group->findings.items[0]->chain_length)
		*slot = TAKE_AND_SET(group->findings.items[0], finding);
	view->by_severity[finding->severity]++;
	TRY(add_key(view, by_message, group));
	return shares_fixes ? add_key(view, by_fix, group) : 0;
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
		struct audit_tally *tally = LIST_BISECT(&view->tallies, each,
							strcmp(each->namespace->name, (*finding)->namespace));

		if (tally && tally->findings++ == 0) {
			tally->worst = (*finding)->severity;
			tally->first_group = index;
		}
	}
}

int audit_view_make(struct audit_view *view, const struct audit *audit)
{
	LIST_EACH (finding, &audit->findings)
		TRY(add_finding(view, finding));
	LIST_EACH (namespace, &audit->namespaces) {
		struct audit_tally *tally = LIST_ADD(&view->tallies);

		if (!tally)
			return error_no_memory();
		tally->namespace = namespace;
	}
	for (size_t i = 0; i < view->groups.count; i++)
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
	fprintf(out, "Read %zu object%s", audit->objects, text_plural(audit->objects));
	if (audit->files)
		fprintf(out, " in %zu file%s", audit->files, text_plural(audit->files));
	fputs(" from ", out);
	write(out, audit->input ?: "the input");
	if (audit->passed_over.count)
		fprintf(out, "; passed over %zu file%s with no Kubernetes object", audit->passed_over.count,
			text_plural(audit->passed_over.count));
	fputs(". Judged by ", out);
	write(out, audit->policy ?: "the default policy");
	putc('.', out);
}

void audit_write_verdict(FILE *out, const struct audit *audit)
{
	const size_t failing = audit_failing(audit);
	const char *fresh = audit->accepted.count ? "new " : "";

	if (audit_has_errors(audit))
		fputs("Incomplete: some input could not be read. ", out);
	if (failing)
		fprintf(out, "%zu %sfinding%s", failing, fresh, text_plural(failing));
	else
		fprintf(out, "No %sfinding", fresh);
	fprintf(out, " at or above %s", severity_name(audit->fail_on));
	if (audit->accepted.count)
		fprintf(out, "; %zu accepted by the baseline", audit->accepted.count);
	if (audit->unexamined.count)
		fprintf(out, "; %zu not examined", audit->unexamined.count);
	putc('.', out);
}
