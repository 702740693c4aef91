#include "rules/label_index.h"

#include <string.h>

#include "base/bisect.h"
#include "base/text.h"

static int add_label(struct label_index *index, const struct inventory_namespace *namespace, const char *key,
		     const char *value)
{
	const char *label = arena_format(&index->arena, "%s=%s\n", key, value);

	return label ? LIST_PUSH(&index->entries, (struct label_entry){label, namespace}) : error_no_memory();
}

static int compare_entries(const struct label_entry *a, const struct label_entry *b)
{
	return strcmp(a->label, b->label);
}

int label_index_build(struct label_index *index, const struct inventory *inventory)
{
	const json_t *value;
	const char *key;

	MAP_EACH (namespace, &inventory->namespaces, struct inventory_namespace, entry) {
		if (!namespace->labels)
			TRY(add_label(index, namespace, NAME_LABEL, namespace->name));
		json_object_foreach (namespace->labels, key, value)
			TRY(add_label(index, namespace, key, json_string_value(value) ?: ""));
	}
	LIST_SORT(&index->entries, compare_entries);
	return 0;
}

struct label_entries label_index_find(const struct label_index *index, const char *prefix)
{
	const struct label_entries *all = &index->entries;
	const size_t first = LIST_FIRST_NOT_BELOW(all, entry, strcmp(entry->label, prefix) < 0);
	size_t end = first;

	while (end < all->count && text_after(all->items[end].label, prefix))
		end++;
	return (struct label_entries){end > first ? all->items + first : NULL, end - first, 0};
}

void label_index_done(struct label_index *index)
{
	LIST_DONE(&index->entries);
	arena_done(&index->arena);
}
