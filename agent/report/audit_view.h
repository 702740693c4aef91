/* An audit arranged for a person: like findings together, and what was found in each namespace. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "model/audit.h"

enum { SEVERITY_COUNT = SEVERITY_CRITICAL + 1 };

/* Findings that say the same but for their own name and namespace, or that one change ends. */
struct audit_group {
	struct LIST_OF(const struct finding *) findings;
};

struct audit_tally {
	const struct audit_namespace *namespace;
	size_t findings;
	/* These mean nothing without findings. `first_group` holds the worst of them. */
	enum severity worst;
	size_t first_group;
};

/* Zeroed, it is empty. It points into the audit. */
struct audit_view {
	/* Worst first. */
	struct LIST_OF(struct audit_group *) groups;
	/* One for each namespace, worst first. */
	struct LIST_OF(struct audit_tally) tallies;
	size_t by_severity[SEVERITY_COUNT];
	struct map groups_by_key;
	struct arena arena;
};

/* Writes other people's text in a way that is safe for the format. */
typedef void audit_write_text(FILE *out, const char *text);

int audit_view_make(struct audit_view *view, const struct audit *audit);
void audit_view_done(struct audit_view *view);
/* Whether the fix of one finding in a group shows how to fix the other. */
bool audit_fixes_alike(const struct finding *a, const struct finding *b);

/* "Deployment team-a/web", "Namespace team-a", "User alice in team-a". */
void audit_write_object(FILE *out, audit_write_text *write, const char *kind, const char *namespace,
			const char *name);
/* "rbac.yaml:12". */
void audit_write_place(FILE *out, audit_write_text *write, const char *file, size_t line);
/* "Read 12 objects in 3 files from ./apps, ...". */
void audit_write_input(FILE *out, audit_write_text *write, const struct audit *audit);
/* Whether the audit passes, and why, in a sentence. */
void audit_write_verdict(FILE *out, const struct audit *audit);
