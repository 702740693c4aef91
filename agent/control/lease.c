#include "control/lease.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "control/reconciler.h"
#include "model/object.h"

#define ADDRESS_KEY "podfence/address"

enum { RENEWALS_PER_DURATION = 5, FITNESS_POLL_MS = 100, VERSION_SIZE = 32 };

struct lease {
	struct lease_options options;
	struct mirror mirror;
	struct reconciler reconciler;
	/* Of the version in `mirror`: its resourceVersion, and when it was first seen. */
	char seen_version[VERSION_SIZE];
	int64_t seen_ms;
	/* That, or the version of our own latest write, so that a leader outlasts a broken watch. */
	char version[VERSION_SIZE];
	/* When the latest claim was sent, and the latest that was stored. */
	int64_t sent_ms, claimed_ms;
	/* Runs while this replica leads. It ends well before another may take over. */
	struct loop_timer term;
	bool resigned, followed_outage;
};

static const char *named_holder(const struct lease *lease)
{
	return JSON_TEXT_OR_EMPTY(lease->mirror.object, "spec", "holderIdentity");
}

static bool names_us(const struct lease *lease)
{
	return text_equal(named_holder(lease), lease->options.replica);
}

/* How long the holder's own promise still binds the others. */
static int64_t time_left_ms(const struct lease *lease)
{
	const int64_t seconds =
		(int32_t)json_integer_value(JSON_AT(lease->mirror.object, "spec", "leaseDurationSeconds"));

	return *named_holder(lease) ? lease->seen_ms + seconds * MS_PER_SECOND - clock_monotonic_ms() : 0;
}

bool lease_is_held(const struct lease *lease)
{
	return lease->term.running && clock_monotonic_ms() < lease->term.due_ms;
}

const char *lease_holder(const struct lease *lease)
{
	if (lease_is_held(lease))
		return lease->options.replica;
	return !names_us(lease) && time_left_ms(lease) > 0 ? named_holder(lease) : NULL;
}

const char *lease_other_address(const struct lease *lease)
{
	return lease_holder(lease) && !lease_is_held(lease)
		       ? JSON_TEXT(lease->mirror.object, "metadata", "annotations", ADDRESS_KEY)
		       : NULL;
}

bool lease_followed_outage(const struct lease *lease)
{
	return lease->followed_outage;
}

static void on_term_end(struct loop_timer *timer)
{
	struct lease *lease = CONTAINER_OF(timer, struct lease, term);

	log_info("no longer leading");
	lease->options.listener->changed(lease->options.listener);
}

static void step_down(struct lease *lease)
{
	if (!lease->term.running)
		return;
	loop_timer_stop(kube_client_loop(lease->options.client), &lease->term);
	on_term_end(&lease->term);
}

static void on_changed(struct mirror *mirror)
{
	struct lease *lease = CONTAINER_OF(mirror, struct lease, mirror);
	const char *version = JSON_TEXT_OR_EMPTY(mirror->object, "metadata", "resourceVersion");

	if (!text_equal(version, lease->seen_version)) {
		TEXT_COPY(lease->seen_version, version);
		TEXT_COPY(lease->version, version);
		lease->seen_ms = clock_monotonic_ms();
		if (!names_us(lease))
			step_down(lease);
		lease->options.listener->changed(lease->options.listener);
	}
	reconciler_wake(&lease->reconciler, 0);
}

static void on_stored(struct reconciler *reconciler, const json_t *object)
{
	struct lease *lease = CONTAINER_OF(reconciler, struct lease, reconciler);
	const int64_t left_ms = lease->sent_ms + lease->options.duration_ms * 2 / 3 - clock_monotonic_ms();

	if (lease->resigned || left_ms <= 0 ||
	    !text_equal(JSON_TEXT(object, "spec", "holderIdentity"), lease->options.replica))
		return;
	/* After a pause of the whole process, the features must hear of the gap. */
	if (!lease_is_held(lease))
		step_down(lease);

	const bool gained = !lease->term.running;

	TEXT_COPY(lease->version, JSON_TEXT(object, "metadata", "resourceVersion"));
	lease->claimed_ms = lease->sent_ms;
	loop_timer_start(kube_client_loop(reconciler->client), &lease->term, left_ms);
	if (gained) {
		log_info("leading");
		lease->options.listener->changed(lease->options.listener);
	}
}

static int create(struct lease *lease)
{
	const char *owner = JSON_TEXT(lease->options.owner->object, "metadata", "uid");
	CLEANUP(free) char *path = text_format("%s?fieldManager=podfence", lease->mirror.path);

	if (!owner)
		return error_set(-ENOENT, "the chart's Secret " CONTROLLER_NAME " is missing");
	if (!path)
		return error_no_memory();
	return reconciler_patch(&lease->reconciler, path, KUBE_APPLY_PATCH,
				json_pack("{ss ss s{ss s{ss} s[{ss ss ss ss}]}}", "apiVersion",
					  "coordination.k8s.io/v1", "kind", "Lease", "metadata", "name",
					  CONTROLLER_NAME, "labels", APP_NAME_LABEL, "podfence",
					  "ownerReferences", "apiVersion", "v1", "kind", "Secret", "name",
					  CONTROLLER_NAME, "uid", owner));
}

/* With a NULL holder, gives it up. The version makes it fail if another has written since. */
static int write_holder(struct lease *lease, const char *holder)
{
	const int64_t now_ms = clock_wall_ms();
	char now[CLOCK_TEXT_SIZE];

	clock_format_time(now_ms, now);
	lease->sent_ms = clock_monotonic_ms();
	return reconciler_patch(
		&lease->reconciler, lease->mirror.path, KUBE_MERGE_PATCH,
		json_pack("{s{ss s{ss}} s{ss? sI so}}", "metadata", "resourceVersion", lease->version,
			  "annotations", ADDRESS_KEY, lease->options.address, "spec", "holderIdentity",
			  holder, "leaseDurationSeconds",
			  (json_int_t)(lease->options.duration_ms + MS_PER_SECOND - 1) / MS_PER_SECOND,
			  "renewTime",
			  json_sprintf("%.*s.%03d000Z", (int)strlen(now) - 1, now,
				       (int)(now_ms % MS_PER_SECOND))));
}

static bool was_abandoned(const struct lease *lease)
{
	const int64_t renewed_ms = JSON_TIME_MS(lease->mirror.object, "spec", "renewTime");

	return *named_holder(lease) ||
	       (renewed_ms &&
		clock_wall_ms() - renewed_ms > lease->options.duration_ms / RENEWALS_PER_DURATION);
}

static int64_t wait_ms(const struct lease *lease)
{
	if (lease_is_held(lease))
		return lease->claimed_ms + lease->options.duration_ms / RENEWALS_PER_DURATION -
		       clock_monotonic_ms();
	if (!lease->options.listener->is_fit(lease->options.listener) ||
	    !mirror_is_known(lease->options.owner))
		return FITNESS_POLL_MS;
	return names_us(lease) ? 0 : time_left_ms(lease);
}

static int step(struct reconciler *reconciler)
{
	struct lease *lease = CONTAINER_OF(reconciler, struct lease, reconciler);
	const int64_t delay_ms = wait_ms(lease);

	if (!mirror_is_known(&lease->mirror))
		return 0;
	if (lease->resigned)
		return names_us(lease) ? write_holder(lease, NULL) : 0;
	if (delay_ms > 0) {
		reconciler_wake(reconciler, delay_ms);
		return 0;
	}
	if (!lease->mirror.object)
		return create(lease);
	if (!lease_is_held(lease))
		lease->followed_outage = was_abandoned(lease);
	return write_holder(lease, lease->options.replica);
}

int lease_new(const struct lease_options *options, struct lease **result)
{
	struct lease *lease = *result = malloc(sizeof(*lease));

	if (!lease)
		return error_no_memory();
	*lease = (struct lease){
		.options = *options,
		.mirror.changed = on_changed,
		.reconciler = {.step = step,
			       .stored = on_stored,
			       .purpose = "hold the Lease",
			       .client = options->client},
		.term.expired = on_term_end,
	};
	return mirror_start(&lease->mirror, options->client, "/apis/coordination.k8s.io/v1",
			    options->namespace, "leases", CONTROLLER_NAME);
}

void lease_resign(struct lease *lease)
{
	lease->resigned = true;
	step_down(lease);
	reconciler_wake(&lease->reconciler, 0);
}

void lease_free(struct lease *lease)
{
	if (!lease)
		return;
	loop_timer_stop(kube_client_loop(lease->options.client), &lease->term);
	reconciler_done(&lease->reconciler);
	mirror_done(&lease->mirror);
	free(lease);
}
