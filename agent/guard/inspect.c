#include "guard/inspect.h"

#include <string.h>

#include "base/text.h"
#include "guard/exposure.h"
#include "guard/kubepods.h"
#include "guard/ledger.h"
#include "guard/policy_file.h"
#include "guard/uplinks.h"

static int open_pins(const struct store *store, struct maps *maps, struct node_record *node)
{
	if (!TRY(maps_open(maps, store->layout)) || !MAPS_GET(maps, MAP_NODE, ONLY_ENTRY, node))
		return error_set(
			-ENOENT,
			"nothing is pinned in %s, so this node is not guarded. Start \"podfence agent\"",
			store->layout);
	return 0;
}

static int compare_pods(const struct pod_status *a, const struct pod_status *b)
{
	return strcmp(a->identity.namespace, b->identity.namespace) ?: strcmp(a->identity.name, b->identity.name) ?: a->running - b->running;
}

static int compare_exposures(const struct exposure *a, const struct exposure *b)
{
	return strcmp(a->namespace, b->namespace) ?: strcmp(a->name, b->name) ?: (a->ms < b->ms) - (a->ms > b->ms);
}

static int add_pod(struct pod_statuses *list, const struct policy *policy, const struct pod_record *record,
		   const struct pf_counts *counts)
{
	struct pod_status *pod = LIST_ADD(list);

	if (!pod)
		return error_no_memory();
	pod->identity = record->identity;
	pod->running = !record->ended_ms;
	pod->contested = record->contested;
	pod->decision = pod_decide(policy, &record->identity, record->contested);
	pod->usage = usage_from_counts(counts);
	return 0;
}

static int read_pods(const struct maps *maps, const struct node_record *node, struct node_status *status)
{
	CLEANUP_DONE(accounts_done) struct accounts accounts = {0};
	CLEANUP_DONE(pod_records_done) struct pod_records pods = {0};
	CLEANUP_DONE(history_records_done) struct history_records history = {0};

	TRY(accounts_read(maps, &accounts));
	TRY(MAPS_LIST(maps, MAP_PODS, &pods));
	TRY(MAPS_LIST(maps, MAP_HISTORY, &history));

	struct pf_counts nobodys = accounts_of_nobody(&accounts, node);

	LIST_EACH (pod, &pods) {
		const struct pf_counts counts = accounts_of_pod(&accounts, pod);

		TRY(add_pod(&status->pods, status->policy, pod, &counts));
		if (!pod->identity.name[0])
			counts_add(&nobodys, &counts);
	}
	LIST_EACH (past, &history) {
		if (past->latest.name[0])
			TRY(add_pod(&status->history, status->policy,
				    &(struct pod_record){.identity = past->latest, .ended_ms = 1},
				    &past->counts));
		else
			counts_add(&nobodys, &past->counts);
	}
	LIST_SORT(&status->pods, compare_pods);
	LIST_SORT(&status->history, compare_pods);
	status->unattributed = usage_from_counts(&nobodys);
	return 0;
}

static int read_exposures(const struct maps *maps, struct node_status *status)
{
	CLEANUP_DONE(exposure_records_done) struct exposure_records records = {0};

	TRY(MAPS_LIST(maps, MAP_EXPOSURES, &records));
	LIST_EACH (record, &records) {
		struct pod_record pod;

		/* An exemption by service account shows only once the API server has answered. */
		if (MAPS_GET(maps, MAP_PODS, &record->uid, &pod) &&
		    pod_decide(status->policy, &pod.identity, pod.contested).verdict == VERDICT_EXEMPT)
			continue;
		TRY(LIST_PUSH(&status->exposures, record->exposure));
	}
	LIST_SORT(&status->exposures, compare_exposures);

	/* Of pods with one name, the longest exposure stands for all. */
	struct exposure *all = status->exposures.items;
	size_t kept = 0;

	LIST_EACH (exposure, &status->exposures)
		if (!kept || !text_equal(exposure->name, all[kept - 1].name) ||
		    !text_equal(exposure->namespace, all[kept - 1].namespace))
			all[kept++] = *exposure;
	status->exposures.count = kept;
	return 0;
}

static int read_attachments(const struct maps *maps, const struct node_record *node,
			    struct node_status *status)
{
	CLEANUP_DONE(uplink_records_done) struct uplink_records records = {0};

	EACH (kubepods, node->kubepods)
		if (kubepods->id && node->attached_ms)
			TRY(strings_add(&status->kubepods, kubepods->path));
	TRY(MAPS_LIST(maps, MAP_UPLINKS, &records));
	LIST_EACH (record, &records) {
		struct uplink_status *uplink = LIST_ADD(&status->uplinks);

		if (!uplink)
			return error_no_memory();
		TEXT_COPY(uplink->name, record->name);
		uplink->hook = record->hook == TC_HOOK_TCX ? "tcx" : "clsact";
	}
	return 0;
}

int inspect_status(const struct store *store, struct node_status *result)
{
	CLEANUP_DONE(node_status_done)
	struct node_status status = {.agent_acting = store_is_locked_by_another(store)};
	CLEANUP_DONE(maps_done) struct maps maps = {0};
	struct pf_totals totals = {0};
	struct node_record node;

	TRY(open_pins(store, &maps, &node));

	const int pinned = policy_read_pinned(&maps, &status.policy);

	TRY(pinned == -ENOENT ? policy_read(NULL, &status.policy) : pinned);
	MAPS_GET(&maps, MAP_TOTALS, ONLY_ENTRY, &totals);
	TEXT_COPY(status.problem, node.problem);
	TEXT_COPY(status.policy_error, node.policy_error);
	TEXT_COPY(status.cloud, node.cloud);
	memcpy(status.repairs, node.repairs, sizeof(status.repairs));
	status.proxied = node.proxied;
	status.destinations = node.destinations;
	status.watching_since_ms = node.attached_ms;
	status.stray = totals.stray;
	status.unreported = totals.unreported;
	TRY(read_attachments(&maps, &node, &status));
	TRY(read_pods(&maps, &node, &status));
	TRY(read_exposures(&maps, &status));
	*result = TAKE_AND_SET(status, (struct node_status){0});
	return 0;
}

int inspect_verify(const struct store *store, struct node_status *status)
{
	CLEANUP_DONE(maps_done) struct maps maps = {0};
	CLEANUP_DONE(uplink_records_done) struct uplink_records uplinks = {0};
	struct node_record node;

	TRY(open_pins(store, &maps, &node));
	TRY(MAPS_LIST(&maps, MAP_UPLINKS, &uplinks));
	if (status->policy->mode == POLICY_DISABLED)
		return 0;
	EACH (kubepods, node.kubepods)
		if (kubepods->id && !kubepods_has_refuse(kubepods, store))
			snprintf(status->problem, sizeof(status->problem),
				 "refuse is not attached to %s. Start the agent", kubepods->path);
	LIST_EACH (uplink, &uplinks)
		if (!uplink_is_fenced(store, uplink))
			snprintf(status->problem, sizeof(status->problem),
				 "the fence is not first on %s. Start the agent", uplink->name);
	return 0;
}

void inspect_problem(const struct store *store, char problem[PROBLEM_SIZE])
{
	CLEANUP_DONE(maps_done) struct maps maps = {0};
	struct node_record node;
	const long layout = store_newest_layout(store);

	if (layout && layout != PODFENCE_LAYOUT)
		problem[0] = '\0';
	else
		text_copy(problem, PROBLEM_SIZE,
			  open_pins(store, &maps, &node) == 0 ? node.problem : error_message());
}
