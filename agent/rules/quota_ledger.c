#include "rules/quota_ledger.h"

#include <string.h>

#include "base/text.h"

enum { KEY_SIZE = 4 + QUOTA_LABEL_SIZE + QUOTA_NAME_SIZE };

/* The record's reservation after `previous`, or its first for NULL. */
static const struct quota_reservation *next_reservation(const struct quota_ledger *ledger,
							const struct quota_record *record,
							const struct quota_reservation *previous)
{
	const struct quota_reservation *all = ledger->reservations.items;

	for (size_t index = previous ? (size_t)(previous - all) + 1 : 0;
	     record->reservation_count && index < ledger->reservations.count; index++)
		if (all[index].record == record)
			return &all[index];
	return NULL;
}

static const char *key_text(struct quota_key key, char text[KEY_SIZE])
{
	snprintf(text, KEY_SIZE, "%d/%s/%s", key.kind, key.namespace, key.name);
	return text;
}

struct quota_record *quota_ledger_find(const struct quota_ledger *ledger, struct quota_key key)
{
	return MAP_FIND(&ledger->records, key_text(key, (char[KEY_SIZE]){0}), struct quota_record, entry);
}

static int enter(struct quota_ledger *ledger, struct quota_key key, struct quota_record **result)
{
	char text[KEY_SIZE];

	if ((*result = quota_ledger_find(ledger, key)))
		return 0;

	const size_t size = strlen(key_text(key, text)) + 1, namespace_size = strlen(key.namespace) + 1;
	CLEANUP(free) struct quota_record *record = calloc(1, sizeof(*record) + size + namespace_size);

	if (!record)
		return error_no_memory();
	memcpy(record->text, text, size);
	memcpy(record->text + size, key.namespace, namespace_size);
	record->key = (struct quota_key){key.kind, record->text + size, strrchr(record->text, '/') + 1};
	TRY(map_add(&ledger->records, &record->entry, record->text));
	*result = TAKE(record);
	return 0;
}

static void free_record(struct quota_record *record)
{
	quota_state_done(&record->stored);
	amounts_done(&record->held);
	free(record);
}

void quota_ledger_done(struct quota_ledger *ledger)
{
	LIST_EACH (reservation, &ledger->reservations)
		quota_state_done(&reservation->state);
	LIST_DONE(&ledger->reservations);
	MAP_EACH (record, &ledger->records, struct quota_record, entry)
		free_record(record);
	map_done(&ledger->records);
	quota_tree_done(&ledger->stored);
	quota_tree_done(&ledger->worst);
}

static int add_parent(struct strings *parents, const struct quota_state *state)
{
	return !state->parent || strings_contain(parents, state->parent)
		       ? 0
		       : strings_add(parents, state->parent);
}

static int project_namespace(struct quota_ledger *ledger, const struct quota_record *record)
{
	CLEANUP_DONE(strings_done) struct strings parents = {0};

	TRY(add_parent(&parents, &record->stored));
	for (const struct quota_reservation *each = NULL; (each = next_reservation(ledger, record, each));)
		TRY(add_parent(&parents, &each->state));
	return quota_tree_place(&ledger->worst, record->key.namespace,
				record->exists || record->reservation_count, &parents);
}

static int merge_states(const struct quota_ledger *ledger, const struct quota_record *record,
			enum amounts_rule rule, struct amounts *amounts)
{
	TRY(amounts_merge(amounts, rule, &record->stored.amounts));
	for (const struct quota_reservation *each = NULL; (each = next_reservation(ledger, record, each));)
		TRY(amounts_merge(amounts, rule, &each->state.amounts));
	return 0;
}

static int project_budget(struct quota_ledger *ledger, const struct quota_record *record)
{
	CLEANUP_DONE(amounts_done) struct amounts least = {0}, most = {0};

	TRY(merge_states(ledger, record, AMOUNTS_MIN, &least));
	TRY(merge_states(ledger, record, AMOUNTS_MAX, &most));
	return quota_tree_set_budget(&ledger->worst, record->key.namespace, &least, &most);
}

static int project_usage(struct quota_ledger *ledger, struct quota_record *record)
{
	TRY(quota_tree_use(&ledger->worst, record->key.namespace, AMOUNTS_SUBTRACT, &record->held));
	amounts_done(&record->held);
	if (!record->reservation_count)
		return 0;
	TRY(merge_states(ledger, record, AMOUNTS_MAX, &record->held));
	TRY(amounts_merge(&record->held, AMOUNTS_SUBTRACT, &record->stored.amounts));
	return quota_tree_use(&ledger->worst, record->key.namespace, AMOUNTS_ADD, &record->held);
}

/* Brings `worst` in line with the record, and frees a record that has nothing left. */
static int project(struct quota_ledger *ledger, struct quota_record *record)
{
	TRY(record->key.kind == QUOTA_NAMESPACE ? project_namespace(ledger, record)
	    : record->key.kind == QUOTA_BUDGET  ? project_budget(ledger, record)
						: project_usage(ledger, record));
	if (!record->exists && !record->reservation_count) {
		map_remove(&ledger->records, &record->entry);
		free_record(record);
	}
	return 0;
}

static int store(struct quota_ledger *ledger, const struct quota_record *record,
		 const struct quota_state *state)
{
	CLEANUP_DONE(strings_done) struct strings parents = {0};
	CLEANUP_DONE(amounts_done) struct amounts growth = {0};
	const char *namespace = record->key.namespace;

	if (record->key.kind == QUOTA_NAMESPACE) {
		TRY(add_parent(&parents, state));
		return quota_tree_place(&ledger->stored, namespace, record->exists, &parents);
	}
	if (amounts_equal(&state->amounts, &record->stored.amounts))
		return 0;
	if (record->key.kind == QUOTA_BUDGET)
		return quota_tree_set_budget(&ledger->stored, namespace, &state->amounts, &state->amounts);
	TRY(amounts_merge(&growth, AMOUNTS_ADD, &state->amounts));
	TRY(amounts_merge(&growth, AMOUNTS_SUBTRACT, &record->stored.amounts));
	TRY(quota_tree_use(&ledger->stored, namespace, AMOUNTS_ADD, &growth));
	return quota_tree_use(&ledger->worst, namespace, AMOUNTS_ADD, &growth);
}

static void drop(struct quota_ledger *ledger, struct quota_reservation *reservation)
{
	reservation->record->reservation_count--;
	quota_state_done(&reservation->state);
	LIST_REMOVE(&ledger->reservations, reservation);
	ledger->revision++;
}

int quota_ledger_observe(struct quota_ledger *ledger, struct quota_key key, const struct quota_state *state)
{
	const struct quota_state absent = {0};
	struct quota_record *record;

	TRY(enter(ledger, key, &record));
	for (size_t index = ledger->reservations.count; record->reservation_count && index-- > 0;) {
		struct quota_reservation *reservation = &ledger->reservations.items[index];

		if (reservation->record == record &&
		    (state ? quota_state_settles(state, &reservation->state)
			   : text_equal(record->stored.uid, reservation->state.uid)))
			drop(ledger, reservation);
	}
	record->exists = state != NULL;
	TRY(store(ledger, record, state ?: &absent));
	quota_state_done(&record->stored);
	TRY(quota_state_copy(&record->stored, state ?: &absent));
	return project(ledger, record);
}

int quota_ledger_age(struct quota_ledger *ledger, int64_t wall_ms)
{
	MAP_EACH (record, &ledger->records, struct quota_record, entry) {
		if (!record->stored.ends_ms || record->stored.ends_ms > wall_ms)
			continue;

		CLEANUP_DONE(quota_state_done) struct quota_state ended = {.version = record->stored.version};

		TEXT_COPY(ended.uid, record->stored.uid);
		TRY(amounts_put(&ended.amounts, AMOUNTS_ADD, "count/pods", QUANTITY_ONE));
		TRY(quota_ledger_observe(ledger, record->key, &ended));
	}
	return 0;
}

int quota_ledger_reserve(struct quota_ledger *ledger, struct quota_key key,
			 const struct quota_state *proposal)
{
	struct quota_record *record;

	TRY(enter(ledger, key, &record));
	if (record->exists && quota_state_settles(&record->stored, proposal))
		return 0;

	struct quota_reservation *reservation = LIST_ADD(&ledger->reservations);

	if (!reservation)
		return error_no_memory();
	reservation->record = record;
	record->reservation_count++;
	ledger->revision++;
	TRY(quota_state_copy(&reservation->state, proposal));
	TRY(project(ledger, record));
	return 1;
}

int quota_ledger_release(struct quota_ledger *ledger, struct quota_reservation *reservation)
{
	struct quota_record *record = reservation->record;

	drop(ledger, reservation);
	return project(ledger, record);
}

const struct quota_record *quota_ledger_find_namespace(const struct quota_ledger *ledger, const char *name)
{
	return quota_ledger_find(ledger, (struct quota_key){QUOTA_NAMESPACE, name, name});
}

static bool may_be_root(const struct quota_ledger *ledger, const struct quota_record *record)
{
	for (const struct quota_reservation *each = NULL; (each = next_reservation(ledger, record, each));)
		if (!each->state.parent)
			return true;
	return record->exists && !record->stored.parent;
}

int quota_ledger_roots(const struct quota_ledger *ledger, struct strings *roots)
{
	MAP_EACH (node, &ledger->worst.nodes, struct quota_node, entry) {
		const struct quota_record *record =
			node->children.count ? quota_ledger_find_namespace(ledger, node->name) : NULL;

		if (record && may_be_root(ledger, record))
			TRY(strings_add(roots, node->name));
	}
	strings_sort(roots);
	return 0;
}

bool quota_ledger_is_closing(const struct quota_ledger *ledger, const char *namespace)
{
	const struct quota_record *record = quota_ledger_find_namespace(ledger, namespace);

	if (!record)
		return false;
	for (const struct quota_reservation *each = NULL; (each = next_reservation(ledger, record, each));)
		if (each->state.terminating)
			return true;
	return record->stored.terminating;
}
