/* Namespaces by their labels, so that a selector for each tenant does not visit every tenant. */
#pragma once

#include "rules/inventory.h"

struct label_entry {
	/* "KEY=VALUE\n". */
	const char *label;
	const struct inventory_namespace *namespace;
};

struct label_entries LIST_OF(struct label_entry);

/* Zeroed, it is empty. */
struct label_index {
	struct label_entries entries;
	struct arena arena;
};

/* A namespace that is not defined has its name label alone. */
int label_index_build(struct label_index *index, const struct inventory *inventory);
/* The entries whose label starts with `prefix`, as a view into the index. */
struct label_entries label_index_find(const struct label_index *index, const char *prefix);
void label_index_done(struct label_index *index);
