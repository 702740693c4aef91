#include "model/finding.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

static const char *const severity_names[] = {
	[SEVERITY_INFO] = "info", [SEVERITY_LOW] = "low",           [SEVERITY_MEDIUM] = "medium",
	[SEVERITY_HIGH] = "high", [SEVERITY_CRITICAL] = "critical",
};

static size_t size_of(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static const char *store(char **space, const char *text)
{
	if (!text)
		return NULL;

	const char *copy = memcpy(*space, text, size_of(text));

	*space += size_of(text);
	return copy;
}

/* A copy is one block: its chain, then its text. `chain` points at the block even when it is empty. */
int findings_add(struct findings *findings, const struct finding *finding)
{
	struct finding copy = *finding;
	const char **texts[] = {&copy.check,   &copy.kind, &copy.namespace, &copy.name,
				&copy.message, &copy.fix,  &copy.file};
	size_t size = copy.chain_length * sizeof(*copy.chain);

	EACH (text, texts)
		size += size_of(**text);
	for (size_t i = 0; i < copy.chain_length; i++)
		size += size_of(copy.chain[i].action) + size_of(copy.chain[i].grant) +
			size_of(copy.chain[i].outcome);

	CLEANUP(free) struct finding_step *chain = malloc(size + 1);
	struct finding *slot = chain ? LIST_ADD(findings) : NULL;

	if (!slot)
		return error_no_memory();

	char *space = (char *)(chain + copy.chain_length);

	EACH (text, texts)
		**text = store(&space, **text);
	for (size_t i = 0; i < copy.chain_length; i++) {
		chain[i].action = store(&space, copy.chain[i].action);
		chain[i].grant = store(&space, copy.chain[i].grant);
		chain[i].outcome = store(&space, copy.chain[i].outcome);
	}
	copy.chain = TAKE(chain);
	*slot = copy;
	return 0;
}

static int compare_findings(const struct finding *a, const struct finding *b)
{
	return ((int)b->severity - (int)a->severity) ?: strcmp(a->check, b->check) ?: strcmp(a->namespace, b->namespace) ?: strcmp(a->kind, b->kind) ?: strcmp(a->name, b->name) ?: strcmp(a->message, b->message);
}

void findings_sort(struct findings *findings)
{
	LIST_SORT(findings, compare_findings);
}

void finding_release(const struct finding *finding)
{
	free((struct finding_step *)finding->chain);
}

void findings_unique(struct findings *findings,
		     int (*compare)(const struct finding *a, const struct finding *b))
{
	size_t kept = 0;

	LIST_EACH (finding, findings) {
		if (kept && compare(&findings->items[kept - 1], finding) == 0)
			finding_release(finding);
		else
			findings->items[kept++] = *finding;
	}
	findings->count = kept;
}

void findings_done(struct findings *findings)
{
	LIST_EACH (finding, findings)
		finding_release(finding);
	LIST_DONE(findings);
}

const char *severity_name(enum severity severity)
{
	return severity_names[severity];
}

int severity_parse(const char *name, enum severity *severity)
{
	EACH (known, severity_names) {
		if (text_equal(*known, name)) {
			*severity = (enum severity)(known - severity_names);
			return 0;
		}
	}
	return error_set(-EINVAL, "\"%s\" is not a severity: use info, low, medium, high or critical", name);
}
