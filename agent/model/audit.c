#include "model/audit.h"

#include <string.h>

#include "base/text.h"

static void release_unexamined(const struct unexamined *item)
{
	free(item->kind);
	free(item->namespace);
	free(item->name);
	free(item->reason);
	free(item->file);
}

int unexamined_add(struct unexamined_list *list, struct unexamined_subject subject, const char *reason, ...)
{
	struct unexamined item = {
		.kind = strdup(subject.kind ?: ""),
		.namespace = strdup(subject.namespace ?: ""),
		.name = strdup(subject.name ?: ""),
		.reason = TEXT_FORMAT_ARGUMENTS(reason),
		.file = subject.origin.file ? strdup(subject.origin.file) : NULL,
		.line = subject.origin.line,
		.is_error = subject.is_error,
	};

	const bool whole = item.kind && item.namespace && item.name && item.reason &&
			   (item.file || !subject.origin.file);
	struct unexamined *slot = whole ? LIST_ADD(list) : NULL;

	if (!slot) {
		release_unexamined(&item);
		return error_no_memory();
	}
	*slot = item;
	return 0;
}

void unexamined_done(struct unexamined_list *list)
{
	LIST_EACH (item, list)
		release_unexamined(item);
	LIST_DONE(list);
}

static int compare_unexamined(const struct unexamined *a, const struct unexamined *b)
{
	const int order[] = {
		b->is_error - a->is_error,
		strcmp(a->kind, b->kind),
		strcmp(a->namespace, b->namespace),
		strcmp(a->name, b->name),
		strcmp(a->file ?: "", b->file ?: ""),
		(a->line > b->line) - (a->line < b->line),
	};

	EACH (difference, order)
		if (*difference)
			return *difference;
	return strcmp(a->reason, b->reason);
}

static int compare_namespaces(const struct audit_namespace *a, const struct audit_namespace *b)
{
	return strcmp(a->name, b->name);
}

static int compare_findings(const struct finding *a, const struct finding *b)
{
	return !(text_equal(a->name, b->name) && text_equal(a->namespace, b->namespace) &&
		 text_equal(a->kind, b->kind) && text_equal(a->check, b->check) &&
		 text_equal(a->message, b->message) && text_equal(a->fix, b->fix));
}

void audit_sort(struct audit *audit)
{
	findings_sort(&audit->findings);
	findings_unique(&audit->findings, compare_findings);
	LIST_SORT(&audit->unexamined, compare_unexamined);
	LIST_SORT(&audit->namespaces, compare_namespaces);
	strings_sort(&audit->passed_over);
}

static void release_row(const struct audit_namespace *row)
{
	free(row->name);
	free(row->blocker);
}

void audit_keep_namespace(struct audit *audit, const char *namespace)
{
	for (size_t i = audit->findings.count; i-- > 0;) {
		struct finding *finding = &audit->findings.items[i];

		if (strcmp(finding->namespace, namespace) != 0) {
			finding_release(finding);
			LIST_REMOVE(&audit->findings, finding);
		}
	}
	for (size_t i = audit->namespaces.count; i-- > 0;) {
		struct audit_namespace *row = &audit->namespaces.items[i];

		if (strcmp(row->name, namespace) != 0) {
			release_row(row);
			LIST_REMOVE(&audit->namespaces, row);
		}
	}
	findings_sort(&audit->findings);
}

size_t audit_failing(const struct audit *audit)
{
	size_t count = 0;

	LIST_EACH (finding, &audit->findings)
		count += finding->severity >= audit->fail_on;
	return count;
}

bool audit_has_errors(const struct audit *audit)
{
	LIST_EACH (item, &audit->unexamined)
		if (item->is_error)
			return true;
	return false;
}

void audit_done(struct audit *audit)
{
	findings_done(&audit->findings);
	LIST_EACH (accepted, &audit->accepted) {
		finding_release(&accepted->finding);
		free(accepted->reason);
		free(accepted->expires);
	}
	LIST_DONE(&audit->accepted);
	unexamined_done(&audit->unexamined);
	LIST_EACH (row, &audit->namespaces)
		release_row(row);
	LIST_DONE(&audit->namespaces);
	strings_done(&audit->passed_over);
	free(TAKE(audit->input));
	free(TAKE(audit->policy));
}
