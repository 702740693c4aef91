#include "guard/guard.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "guard/admission.h"
#include "guard/exposure.h"
#include "guard/ledger.h"
#include "guard/policy_file.h"
#include "guard/uplinks.h"
#include "guard/veths.h"

enum {
	/* tcx announces no change of order, so this bounds the time that a foreign program can be ahead. */
	CHECK_MS = 250,
	/* Between checks that events ask for, so that a fight over a hook cannot take a whole core. */
	CHECK_PAUSE_MS = 2,
	SWEEP_MS = 15000,
};

struct guard {
	struct loop *loop;
	const struct store *store;
	const struct guard_options *options;
	struct maps maps;
	struct policy_file policy_file;
	/* `next_policy` waits until programs for it have loaded. */
	struct policy *policy, *next_policy;
	struct programs_settings settings;
	struct programs programs;
	struct admission *admission;
	struct devices *devices;
	struct devices_listener devices_listener;
	struct reports *reports;
	struct node_record node, saved_node;
	struct loop_timer tick, recheck, sweep;
	int64_t checked_ms;
	bool alone;
};

DEFINE_CLEANUP(struct guard, guard_free)

static bool is_proxied(const struct guard *guard)
{
	if (guard->options->proxy != PROXY_AUTO)
		return guard->options->proxy == PROXY_ON;
	/* Wrongly assuming a proxy only leaves more to the fence; wrongly assuming none is an outage. */
	return guard->node.proxy_label == PROXY_LABEL_UNKNOWN
		       ? guard->options->cloud->may_proxy
		       : guard->node.proxy_label == PROXY_LABEL_PRESENT;
}

static int choose_settings(const struct guard *guard, const struct policy *policy,
			   struct programs_settings *settings)
{
	memset(settings, 0, sizeof(*settings));
	TRY(cloud_destinations(guard->options->cloud, &(struct destinations){0}, &settings->destinations));
	settings->proxied_count = is_proxied(guard) ? settings->destinations.count : 0;
	settings->host_netns = guard->options->host_netns;
	settings->observe = policy->mode != POLICY_ENFORCE;
	return cloud_destinations(guard->options->cloud, &policy->destinations, &settings->destinations);
}

/* Loads programs for the newest policy, and moves the cgroups over to them. The uplinks follow in keep_fence.
 */
static int load_rules(struct guard *guard)
{
	const struct policy *policy = guard->next_policy ?: guard->policy;
	struct programs_settings settings;
	CLEANUP_DONE(programs_done) struct programs programs = {0};

	TRY(choose_settings(guard, policy, &settings));
	TRY(programs_load(&programs, &settings, &guard->maps));
	TRY(ledger_prepare(&guard->maps));
	TRY(maps_pin(&guard->maps, guard->store->layout));
	admission_set_rules(guard->admission, policy, &programs);
	programs_done(&guard->programs);
	guard->programs = TAKE_AND_SET(programs, (struct programs){0});
	guard->settings = settings;
	guard->node.destinations = settings.destinations;
	guard->node.proxied = settings.proxied_count > 0;
	if (guard->next_policy) {
		policy_free(guard->policy);
		guard->policy = TAKE(guard->next_policy);
		log_info("policy applied", "mode", policy_mode_name(policy->mode), "hash", policy->hash);
	}
	return 0;
}

static int keep_fence(struct guard *guard)
{
	uint64_t *repairs = &guard->node.repairs[PF_LAYER_FENCE];

	if (guard->policy->mode == POLICY_DISABLED)
		return uplinks_release(guard->store, &guard->maps);

	/* If the list cannot be brought up to date, the uplinks that are known still get their fence. */
	const int listed = devices_refresh(guard->devices, &guard->settings.destinations);
	int status = uplinks_keep(guard->store, &guard->maps, guard->devices, &guard->programs, repairs);

	if (status == -EEXIST) {
		TRY(load_rules(guard));
		status = uplinks_keep(guard->store, &guard->maps, guard->devices, &guard->programs, repairs);
	}
	return status ?: listed;
}

static int note_attachment(struct guard *guard)
{
	struct node_record *node = &guard->node;

	/* The cluster may enforce by now, so the next agent must still report who ran meanwhile. */
	if (guard->policy_file.fell_back && guard->policy->mode != POLICY_ENFORCE)
		return 0;
	if (guard->policy->mode == POLICY_DISABLED) {
		if (TAKE_AND_SET(node->attached_ms, 0))
			node->detached_ms = clock_wall_ms();
	} else if (!node->attached_ms) {
		/* A newer layout's guard was on until now, so nothing was exposed. */
		const int exposed = store_newest_layout(guard->store) > PODFENCE_LAYOUT
					    ? 0
					    : TRY(exposure_note(&guard->maps, guard->options->pod_logs,
								guard->policy, node->detached_ms));

		node->attached_ms = clock_wall_ms();
		if (exposed)
			log_warn("pods ran before the guard, and may hold the node's credentials", "pods",
				 LOG_NUMBER(exposed));
	}
	return 0;
}

/* Keeps the first failure as the problem. */
static bool succeeds(struct guard *guard, int status)
{
	if (status < 0 && !guard->node.problem[0])
		TEXT_COPY(guard->node.problem, error_message());
	return status >= 0;
}

static void mend(struct guard *guard)
{
	struct admission_state cgroups;

	if (guard->next_policy || is_proxied(guard) != guard->node.proxied)
		succeeds(guard, load_rules(guard));
	if (succeeds(guard, keep_fence(guard)))
		succeeds(guard, note_attachment(guard));
	succeeds(guard, admission_check(guard->admission, &cgroups));
	memcpy(guard->node.kubepods, cgroups.kubepods.items, sizeof(guard->node.kubepods));
	guard->node.repairs[PF_LAYER_REFUSE] += cgroups.repairs;
	if (!guard->alone && !guard->node.problem[0])
		guard->alone = succeeds(guard, store_remove_layouts(guard->store, false));
	if (guard->policy_file.improvised)
		succeeds(guard,
			 error_set(-EINVAL,
				   "%s. With no earlier policy to keep, the default one is enforced until "
				   "the file is mended",
				   guard->policy_file.error));
}

static void check(struct guard *guard)
{
	struct node_record *node = &guard->node;
	const bool first = !guard->checked_ms;

	TEXT_COPY(node->problem, NULL);
	TEXT_COPY(node->policy_error, guard->policy_file.error);
	mend(guard);
	if (memcmp(node, &guard->saved_node, sizeof(*node)) != 0)
		succeeds(guard, MAPS_PUT(&guard->maps, MAP_NODE, ONLY_ENTRY, node));
	if (first || !text_equal(node->problem, guard->saved_node.problem)) {
		if (node->problem[0])
			log_error("not ready", "problem", node->problem);
		else
			log_info("ready", "mode", policy_mode_name(guard->policy->mode), "cloud",
				 node->cloud);
	}
	guard->saved_node = *node;
	guard->checked_ms = clock_monotonic_ms();
}

static void on_tick(struct loop_timer *timer)
{
	struct guard *guard = CONTAINER_OF(timer, struct guard, tick);
	struct policy *policy;

	if (policy_file_poll(&guard->policy_file, &guard->maps, &policy))
		policy_free(TAKE_AND_SET(guard->next_policy, policy));
	check(guard);
	loop_timer_start(guard->loop, timer, CHECK_MS);
}

static void on_recheck(struct loop_timer *timer)
{
	check(CONTAINER_OF(timer, struct guard, recheck));
}

static void check_soon(struct guard *guard)
{
	loop_timer_start(guard->loop, &guard->recheck,
			 guard->checked_ms + CHECK_PAUSE_MS - clock_monotonic_ms());
}

static void on_devices_changed(struct devices_listener *listener)
{
	check_soon(CONTAINER_OF(listener, struct guard, devices_listener));
}

static void on_pod_routed(struct devices_listener *listener, int ifindex)
{
	const struct guard *guard = CONTAINER_OF(listener, struct guard, devices_listener);

	/* If this fails, the device's counts are nobody's. */
	if (guard->options->expects_facts)
		veths_expect(&guard->maps, ifindex);
}

static void start_sweep_timer(struct guard *guard)
{
	const int64_t keep_ms = guard->options->keep_finished_ms;

	loop_timer_start(guard->loop, &guard->sweep, keep_ms < SWEEP_MS ? keep_ms : SWEEP_MS);
}

static void on_sweep(struct loop_timer *timer)
{
	struct guard *guard = CONTAINER_OF(timer, struct guard, sweep);
	const int64_t keep_ms = guard->options->keep_finished_ms;

	if (admission_sweep(guard->admission, keep_ms) < 0 || veths_sweep(&guard->maps, guard->devices) < 0 ||
	    ledger_sweep(&guard->maps, &guard->node, keep_ms) < 0 || exposure_sweep(&guard->maps) < 0)
		log_warn("cannot clear away finished pods", "error", error_message());
	start_sweep_timer(guard);
}

int guard_rehearse(void)
{
	CLEANUP_DONE(maps_done) struct maps maps = {0};
	CLEANUP_DONE(programs_done) struct programs programs = {0};
	struct programs_settings settings = {0};

	TRY(cloud_destinations(cloud_choose("unknown", NULL), &(struct destinations){0},
			       &settings.destinations));
	return programs_load(&programs, &settings, &maps);
}

static int open_state(struct guard *guard)
{
	TRY(store_prepare(guard->store));
	TRY(maps_open(&guard->maps, guard->store->layout));
	TRY(maps_create_records(&guard->maps));
	MAPS_GET(&guard->maps, MAP_NODE, ONLY_ENTRY, &guard->node);
	TEXT_COPY(guard->node.cloud, guard->options->cloud->name);
	/* This is what others read if the agent is killed before its first check. */
	if (!guard->node.attached_ms) {
		TEXT_COPY(guard->node.problem, "the guard is not yet in effect");
		TRY(MAPS_PUT(&guard->maps, MAP_NODE, ONLY_ENTRY, &guard->node));
	}
	return policy_file_start(&guard->policy_file, &guard->maps, &guard->next_policy);
}

int guard_start(struct loop *loop, const struct store *store, const struct guard_options *options,
		struct denial_listener *listener, struct guard **result)
{
	CLEANUP(guard_free) struct guard *guard = calloc(1, sizeof(*guard));

	if (!guard)
		return error_no_memory();
	*guard = (struct guard){
		.loop = loop,
		.store = store,
		.options = options,
		.policy_file = {.path = options->policy,
				.fallback = options->fallback_policy,
				.cloud = options->cloud,
				.prefer_pinned = options->standby},
		.devices_listener = {on_devices_changed, on_pod_routed},
		.tick.expired = on_tick,
		.recheck.expired = on_recheck,
		.sweep.expired = on_sweep,
	};
	TRY(open_state(guard));
	TRY(devices_new(loop, &guard->devices_listener, &guard->devices));
	TRY(admission_new(store, &guard->maps, options->cgroup_root, options->pod_logs, &guard->admission));
	TRY(load_rules(guard));
	TRY(reports_new(loop, &guard->maps, listener, &guard->reports));
	on_tick(&guard->tick);
	start_sweep_timer(guard);
	*result = TAKE(guard);
	return 0;
}

void guard_free(struct guard *guard)
{
	if (!guard)
		return;
	loop_timer_stop(guard->loop, &guard->tick);
	loop_timer_stop(guard->loop, &guard->recheck);
	loop_timer_stop(guard->loop, &guard->sweep);
	reports_free(guard->reports);
	admission_free(guard->admission);
	devices_free(guard->devices);
	programs_done(&guard->programs);
	policy_free(guard->policy);
	policy_free(guard->next_policy);
	maps_done(&guard->maps);
	free(guard);
}

const char *guard_problem(const struct guard *guard)
{
	return guard->node.problem[0] ? guard->node.problem : NULL;
}

void guard_learn_pod(struct guard *guard, const struct pod_facts *pod)
{
	admission_learn(guard->admission, pod);
	/* If this fails, the device's counts become nobody's. */
	veths_learn(&guard->maps, guard->devices, pod);
}

void guard_learn_proxy(struct guard *guard, bool proxied)
{
	guard->node.proxy_label = proxied ? PROXY_LABEL_PRESENT : PROXY_LABEL_ABSENT;
	check_soon(guard);
}
