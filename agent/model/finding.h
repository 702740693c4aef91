/* What a rule found: the currency between the rules and the reports. */
#pragma once

#include <stddef.h>

#include "base/list.h"

enum severity { SEVERITY_INFO, SEVERITY_LOW, SEVERITY_MEDIUM, SEVERITY_HIGH, SEVERITY_CRITICAL };

/* One step of a way out: doing `action` leads to `outcome`. `grant` is what permits it, and may be NULL. */
struct finding_step {
	const char *action, *grant, *outcome;
};

struct finding {
	/* The stable name of the check, such as "psa-unenforced". */
	const char *check;
	enum severity severity;
	/* The object at fault. `namespace` is "" for one outside any, and a Namespace's own name for it. */
	const char *kind, *namespace, *name;
	/* What is wrong, and the one change that ends it. */
	const char *message, *fix;
	/* Where the object was read; NULL and 0 in a live cluster. */
	const char *file;
	size_t line;
	/* The way out, from the object onwards. */
	const struct finding_step *chain;
	size_t chain_length;
};

/* Owns its findings and all their text. */
struct findings LIST_OF(struct finding);

/* Adds a deep copy. */
int findings_add(struct findings *findings, const struct finding *finding);
/* Worst first, then by check, namespace, kind, name and message. */
void findings_sort(struct findings *findings);
/* Of each run of findings that `compare` calls equal, keeps the first. */
void findings_unique(struct findings *findings,
		     int (*compare)(const struct finding *a, const struct finding *b));
/* Releases one that was taken out of its list. */
void finding_release(const struct finding *finding);
void findings_done(struct findings *findings);

const char *severity_name(enum severity severity);
int severity_parse(const char *name, enum severity *severity);
