#include "fleet/callers.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/verify_names.h"

struct tally {
	struct map_entry entry;
	struct caller caller;
	/* The number of the last node that had this workload. */
	size_t last_node;
	char *key;
};

static void tally_free(struct tally *tally)
{
	if (tally)
		free(tally->key);
	free(tally);
}

DEFINE_CLEANUP(struct tally, tally_free)

static struct tally *get_tally(struct callers *callers, const struct caller *caller)
{
	const struct pod_identity *identity = &caller->identity;
	/* Rules may name pods, so one workload's can differ in verdict. */
	CLEANUP(free)
	char *key = text_format("%d %s %s %s", caller->decision.verdict, identity->namespace,
				identity->service_account, caller_workload(identity));
	struct tally *known = key ? MAP_FIND(&callers->by_workload, key, struct tally, entry) : NULL;
	CLEANUP(tally_free) struct tally *tally = known || !key ? NULL : calloc(1, sizeof(*tally));

	if (!tally)
		return known;
	tally->key = TAKE(key);
	tally->caller = (struct caller){.identity = *identity, .decision = caller->decision};
	return map_add(&callers->by_workload, &tally->entry, tally->key) < 0 ? NULL : TAKE(tally);
}

static int add_caller(struct callers *callers, const struct caller *caller)
{
	struct tally *tally = get_tally(callers, caller);

	if (!tally)
		return error_no_memory();
	if (caller->calls.last_ms > tally->caller.calls.last_ms)
		tally->caller.identity = caller->identity;
	calls_add(&tally->caller.calls, &caller->calls);
	tally->caller.nodes +=
		TAKE_AND_SET(tally->last_node, callers->denials->nodes) != callers->denials->nodes;
	return 0;
}

static int add_pod(struct callers *callers, const json_t *entry)
{
	struct denials *denials = callers->denials;
	struct caller caller = {.calls = agent_status_calls(entry)};
	const uint64_t stopped = calls_stopped(&caller.calls);

	if (!stopped && !caller.calls.admitted)
		return 0;
	caller.identity = agent_status_identity(entry);
	if (callers->namespace && !text_equal(caller.identity.namespace, callers->namespace))
		return 0;
	if (!caller.identity.name[0]) {
		calls_add(&denials->unattributed, &caller.calls);
		return 0;
	}
	caller.decision = pod_decide(denials->policy, &caller.identity, false);

	const bool exempt = caller.decision.verdict == VERDICT_EXEMPT;

	if (verify_owns_pod(caller.identity.namespace, caller.identity.name, exempt))
		return 0;
	if (exempt)
		denials->rule_calls[caller.decision.rule - denials->policy->exempt.items] +=
			stopped + caller.calls.admitted;
	return stopped ? add_caller(callers, &caller) : 0;
}

static int prepare(struct callers *callers)
{
	struct denials *denials = callers->denials;

	denials->narrowed = callers->namespace != NULL;
	if (!denials->rule_calls)
		denials->rule_calls = calloc(denials->policy->exempt.count + 1, sizeof(*denials->rule_calls));
	return denials->rule_calls ? 0 : error_no_memory();
}

/* What it has counted so far still stands, but it may be missing callers. */
static int note_blind_node(struct denials *denials, const char *node, const json_t *status)
{
	CLEANUP(free)
	char *reason =
		text_format("it is not watching: %s", JSON_TEXT(status, "problem") ?: "its mode is disabled");

	return reason ? node_gaps_add(&denials->gaps, node, reason, false) : error_no_memory();
}

int callers_add_node(struct callers *callers, const char *node, const json_t *status)
{
	struct denials *denials = callers->denials;
	const int64_t since_ms = JSON_TIME_MS(status, "watchingSince");
	const struct calls unattributed = agent_status_calls(JSON_AT(status, "unattributed"));
	const json_t *entry;
	size_t index;

	TRY(prepare(callers));
	denials->nodes++;
	denials->lagging_nodes += !text_equal(JSON_TEXT(status, "policy", "hash"), denials->policy->hash);
	if (since_ms) {
		denials->first_watching_ms = MIN(denials->first_watching_ms ?: since_ms, since_ms);
		denials->last_watching_ms = MAX(denials->last_watching_ms, since_ms);
	}
	if (JSON_TEXT(status, "problem") || text_equal(JSON_TEXT(status, "mode"), "disabled"))
		TRY(note_blind_node(denials, node, status));
	if (!callers->namespace && unattributed.last_ms >= callers->since_ms)
		calls_add(&denials->unattributed, &unattributed);
	EACH (list, agent_status_pod_lists)
		json_array_foreach (JSON_AT(status, *list), index, entry)
			TRY(add_pod(callers, entry));
	return 0;
}

static int compare_callers(const struct caller *a, const struct caller *b)
{
	const struct pod_identity *x = &a->identity, *y = &b->identity;
	const int order =
		strcmp(x->namespace, y->namespace) ?: strcmp(caller_workload(x), caller_workload(y));

	return order ?: strcmp(x->service_account, y->service_account) ?: (int)a->decision.verdict - (int)b->decision.verdict;
}

int callers_finish(struct callers *callers)
{
	TRY(prepare(callers));
	MAP_EACH (tally, &callers->by_workload, struct tally, entry) {
		if (tally->caller.calls.last_ms < callers->since_ms)
			continue;
		TRY(LIST_PUSH(&callers->denials->callers, tally->caller));
	}
	LIST_SORT(&callers->denials->callers, compare_callers);
	return 0;
}

void callers_done(struct callers *callers)
{
	MAP_EACH (tally, &callers->by_workload, struct tally, entry) {
		map_remove(&callers->by_workload, &tally->entry);
		tally_free(tally);
	}
	map_done(&callers->by_workload);
}
