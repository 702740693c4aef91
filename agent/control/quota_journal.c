#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "control/quota_term.h"

#define JOURNAL_NAME "podfence-quota-reservations"
#define JOURNAL_KEY "reservations.json"

enum {
	FORMAT = 1,
	/* A ConfigMap holds 1 MiB, and no one tree may fill it. */
	TREE_BYTES = 192 << 10,
	ALL_BYTES = 960 << 10,
	TICK_MS = 250,
	RECHECK_MS = 5000,
	WRITE_TIMEOUT_MS = 8000,
};

static json_t *entry_of(struct quota_key key, const struct quota_state *state)
{
	return json_pack("{ss ss ss ss sI ss* sb so}", "kind", quota_kind_name(key.kind), "namespace",
			 key.namespace, "name", key.name, "uid", state->uid, "replaces",
			 (json_int_t)state->version, "parent", state->parent, "terminating",
			 state->terminating, "amounts", amounts_to_json(&state->amounts));
}

static int reserve(struct quota_term *term, struct quota_key key, const struct quota_state *state,
		   size_t weight)
{
	if (TRY(quota_ledger_reserve(&term->ledger, key, state)) == 0)
		return 0;

	struct quota_reservation *made =
		&term->ledger.reservations.items[term->ledger.reservations.count - 1];

	made->made_ms = clock_monotonic_ms();
	made->expires_ms = made->made_ms + term->feature->settings.reservation_ms;
	made->weight = weight;
	return 0;
}

static int read_entry(struct quota_term *term, const json_t *entry)
{
	CLEANUP_DONE(quota_state_done)
	struct quota_state state = {.version = (uint64_t)json_integer_value(JSON_AT(entry, "replaces")),
				    .terminating = json_is_true(JSON_AT(entry, "terminating"))};
	struct quota_key key = {0, JSON_TEXT(entry, "namespace"), JSON_TEXT(entry, "name")};
	const char *parent = JSON_TEXT(entry, "parent");

	while (key.kind < QUOTA_KINDS && !text_equal(quota_kind_name(key.kind), JSON_TEXT(entry, "kind")))
		key.kind++;
	if (key.kind == QUOTA_KINDS || !key.namespace || !key.name)
		return error_set(-EINVAL, "an entry lacks its kind or name");
	if (parent && !(state.parent = strdup(parent)))
		return error_no_memory();
	TEXT_COPY(state.uid, JSON_TEXT(entry, "uid"));
	TRY(amounts_read(&state.amounts, JSON_AT(entry, "amounts")));
	return reserve(term, key, &state, json_dumpb(entry, NULL, 0, JSON_COMPACT));
}

static int read_entries(struct quota_term *term, const char *text)
{
	CLEANUP(json_decref) json_t *document = json_loads(text, 0, NULL);
	const json_t *entries = JSON_AT(document, "reservations"), *entry;
	size_t index;

	if (json_integer_value(JSON_AT(document, "format")) != FORMAT)
		return error_set(-EINVAL, "it is not of format %d", FORMAT);
	json_array_foreach (entries, index, entry)
		TRY(read_entry(term, entry));
	return 0;
}

static int after_patch(struct quota_term *term, int result, const struct kube_response *response)
{
	struct quota_journal *journal = &term->journal;
	CLEANUP(json_decref) json_t *object = NULL;
	const bool opening = !journal->version;

	TRY(result);
	TRY(kube_response_json(response, &object));
	free(journal->version);
	if (!(journal->version = strdup(JSON_TEXT_OR_EMPTY(object, "metadata", "resourceVersion"))))
		return error_no_memory();
	journal->written = journal->writing;
	if (opening && JSON_TEXT(object, "data", JOURNAL_KEY))
		TRY_WITH(read_entries(term, JSON_TEXT(object, "data", JOURNAL_KEY)),
			 "remove its key " JOURNAL_KEY);
	return opening ? quota_term_watch(term) : 0;
}

static void on_patched(struct kube_call *call, int result, struct kube_response *response)
{
	struct quota_term *term = CONTAINER_OF(call, struct quota_term, journal.call);

	result = after_patch(term, result, response);
	quota_term_check(term, result < 0 ? error_wrap(result, "ConfigMap " JOURNAL_NAME) : 0);
	quota_admission_wake(term->feature);
	loop_timer_start(term->feature->context->loop, &term->journal.timer,
			 term->journal.wanted > term->journal.written ? 0 : TICK_MS);
}

/* Takes `patch`. */
static int send_patch(struct quota_term *term, json_t *patch)
{
	CLEANUP(json_decref) json_t *owned = patch;
	CLEANUP(free)
	char *path = text_format("/api/v1/namespaces/%s/configmaps/" JOURNAL_NAME,
				 term->feature->context->namespace);

	if (!owned || !path)
		return error_no_memory();
	return kube_call_start(term->client, &term->journal.call,
			       &(struct kube_request){.method = "PATCH",
						      .path = path,
						      .json = owned,
						      .content_type = KUBE_MERGE_PATCH,
						      .timeout_ms = WRITE_TIMEOUT_MS});
}

/* The version makes the write fail once another leader has opened the journal, whatever our clock says. */
static int write_entries(struct quota_term *term)
{
	CLEANUP(json_decref) json_t *document = json_pack("{si s[]}", "format", FORMAT, "reservations");

	LIST_EACH (reservation, &term->ledger.reservations)
		if (json_array_append_new(JSON_AT(document, "reservations"),
					  entry_of(reservation->record->key, &reservation->state)) < 0)
			return error_no_memory();

	CLEANUP(free) char *text = json_dumps(document, JSON_COMPACT);

	term->journal.writing = term->ledger.revision;
	return send_patch(term, json_pack("{s{ss} s{ss}}", "metadata", "resourceVersion",
					  term->journal.version, "data", JOURNAL_KEY, text));
}

/* One that was stored after all stays until the watch, which must be behind, brings it. */
static int after_check(struct quota_term *term, int result, const struct kube_response *response)
{
	const struct quota_journal *journal = &term->journal;
	const struct quota_key key = {journal->checked_kind, journal->checked_namespace,
				      journal->checked_name};
	const struct quota_record *record = quota_ledger_find(&term->ledger, key);
	CLEANUP(json_decref) json_t *object = NULL;
	CLEANUP_DONE(quota_state_done) struct quota_state stored = {0};

	if (result >= 0) {
		TRY(kube_response_json(response, &object));
		TRY(amounts_saturated(quota_state_read(key.kind, object, &stored)));
	}
	for (size_t index = term->ledger.reservations.count; record && index-- > 0;) {
		struct quota_reservation *reservation = &term->ledger.reservations.items[index];

		if (reservation->record != record || reservation->expires_ms > journal->checked_ms)
			continue;
		if (result < 0 ? result != -ENOENT : quota_state_settles(&stored, &reservation->state)) {
			reservation->expires_ms = clock_monotonic_ms() + RECHECK_MS;
			continue;
		}
		TRY(quota_ledger_release(&term->ledger, reservation));
		record = quota_ledger_find(&term->ledger, key);
	}
	return 0;
}

static int check_expired(struct quota_term *term)
{
	struct quota_journal *journal = &term->journal;
	const int64_t now_ms = clock_monotonic_ms();

	LIST_EACH (reservation, &term->ledger.reservations) {
		if (reservation->expires_ms > now_ms || journal->check.transfer)
			continue;

		const struct quota_key key = reservation->record->key;
		CLEANUP(free)
		char *path = key.kind == QUOTA_NAMESPACE
				     ? text_format("/api/v1/namespaces/%s", key.name)
				     : text_format("/api/v1/namespaces/%s/%s/%s", key.namespace,
						   quota_kind_resource(key.kind), key.name);

		journal->checked_kind = key.kind;
		journal->checked_ms = now_ms;
		TEXT_COPY(journal->checked_namespace, key.namespace);
		TEXT_COPY(journal->checked_name, key.name);
		return path ? kube_call_start(term->client, &journal->check,
					      &(struct kube_request){.path = path})
			    : error_no_memory();
	}
	return 0;
}

static void on_checked(struct kube_call *call, int result, struct kube_response *response)
{
	struct quota_term *term = CONTAINER_OF(call, struct quota_term, journal.check);

	if (!term->failed)
		quota_term_check(term, after_check(term, result, response) ?: check_expired(term));
	reconciler_wake(&term->roots, TICK_MS);
	quota_admission_wake(term->feature);
}

static void on_timer(struct loop_timer *timer)
{
	struct quota_term *term = CONTAINER_OF(timer, struct quota_term, journal.timer);

	loop_timer_start(term->feature->context->loop, timer, TICK_MS);
	if (!quota_term_is_ready(term))
		return;
	if (!term->journal.call.transfer && term->journal.written != term->ledger.revision)
		quota_term_check(term, write_entries(term));
	quota_term_check(term, check_expired(term));
}

/* One write both fences an earlier leader out and brings all that it admitted. */
int quota_journal_open(struct quota_term *term)
{
	CLEANUP(free)
	char *writer =
		text_format("%s %s", term->feature->context->replica, LOG_NUMBER(random_below(INT64_MAX)));

	term->journal = (struct quota_journal){
		.call.done = on_patched, .check.done = on_checked, .timer.expired = on_timer};
	return send_patch(term, json_pack("{s{ss}}", "data", "writer", writer));
}

static const struct quota_node *top_of(const struct quota_term *term, const char *namespace)
{
	struct quota_node *node = quota_tree_find(&term->ledger.worst, namespace);

	return node ? quota_node_root(node) : NULL;
}

int quota_journal_reserve(struct quota_term *term, struct quota_key key, const struct quota_state *proposal)
{
	CLEANUP(json_decref) json_t *entry = entry_of(key, proposal);
	const struct quota_node *top = top_of(term, proposal->parent ?: key.namespace);
	const size_t weight = json_dumpb(entry, NULL, 0, JSON_COMPACT);
	size_t of_all = weight, of_tree = weight;

	if (!entry)
		return error_no_memory();
	LIST_EACH (reservation, &term->ledger.reservations) {
		of_all += reservation->weight;
		of_tree += top_of(term, reservation->record->key.namespace) == top ? reservation->weight : 0;
	}
	if (of_all > ALL_BYTES || of_tree > TREE_BYTES)
		return error_set(-EBUSY, "too many requests were admitted and are not yet stored");
	TRY(reserve(term, key, proposal, weight));
	term->journal.wanted = term->ledger.revision;
	loop_timer_start(term->feature->context->loop, &term->journal.timer, 0);
	return 0;
}

void quota_journal_done(struct quota_term *term)
{
	kube_call_cancel(&term->journal.call);
	kube_call_cancel(&term->journal.check);
	loop_timer_stop(term->feature->context->loop, &term->journal.timer);
	free(term->journal.version);
}
