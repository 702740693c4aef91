#include "control/quota_term.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "control/quota_sites.h"

enum { AGING_MS = 2000 };

static const char *const unused_arrays[] = {
	"managedFields",
	"env",
	"envFrom",
	"command",
	"args",
	"volumes",
	"volumeMounts",
	"tolerations",
	"conditions",
	"podIPs",
	"hostIPs",
	"topologySpreadConstraints",
	NULL,
};

void quota_term_check(struct quota_term *term, int result)
{
	if (result >= 0 || TAKE_AND_SET(term->failed, true))
		return;
	log_warn("reading the quotas afresh", "error", error_message());
	loop_timer_start(term->feature->context->loop, &term->feature->restart, QUOTA_RESTART_MS);
}

bool quota_term_is_ready(const struct quota_term *term)
{
	if (!term || term->failed || !term->journal.version || !term->configuration.object)
		return false;
	EACH (feed, term->feeds)
		if (feed->watch && !kube_watch_state(feed->watch).listed)
			return false;
	return lease_is_held(term->feature->context->lease);
}

static int observe(struct quota_term *term, struct quota_key key, const json_t *object)
{
	CLEANUP_DONE(quota_state_done) struct quota_state state = {0};
	const int result = object ? amounts_saturated(quota_state_read(key.kind, object, &state)) : 0;

	/* The API server does not check every amount in a status, and one object must not stop every tree. */
	if (result == -EINVAL)
		log_warn("counting only part of an object", "namespace", key.namespace, "name", key.name,
			 "error", error_message());
	else
		TRY(result);
	return quota_ledger_observe(&term->ledger, key, object ? &state : NULL);
}

static int observe_quota(struct quota_term *term, struct quota_key key, const json_t *object)
{
	struct quota_site *site;

	TRY(quota_sites_enter(&term->allocator.sites, key.namespace, &site));
	TRY(quota_site_observe(site, key.name, object));
	site->due = true;
	if (text_equal(key.name, term->feature->allocated_name))
		key.kind = QUOTA_COUNTS;
	else if (!text_equal(key.name, term->feature->settings.budget_name))
		return 0;
	return observe(term, key, object);
}

static void wake_all(struct quota_term *term)
{
	quota_allocator_wake(term);
	quota_admission_wake(term->feature);
}

static int on_put(struct kube_watch_listener *listener, const char *path, json_t *object)
{
	const struct quota_feed *feed = CONTAINER_OF(listener, struct quota_feed, listener);
	struct quota_term *term = feed->term;
	const char *slash = strchrnul(path, '/');
	char namespace[QUOTA_LABEL_SIZE];
	const struct quota_key key = {feed->kind, namespace, *slash ? slash + 1 : path};

	if (term->failed)
		return 0;
	snprintf(namespace, sizeof(namespace), "%.*s", (int)(slash - path), path);
	quota_term_check(term, (key.kind == QUOTA_BUDGET ? observe_quota : observe)(term, key, object));
	if (key.kind == QUOTA_NAMESPACE)
		reconciler_wake(&term->roots, QUOTA_RESTART_MS);
	wake_all(term);
	return 0;
}

static void on_removed(struct kube_watch_listener *listener, const char *path)
{
	on_put(listener, path, NULL);
}

static void on_state(struct kube_watch_listener *listener, bool synced)
{
	struct quota_feed *feed = CONTAINER_OF(listener, struct quota_feed, listener);

	mirror_log_state(feed->path, synced, &feed->failing);
	reconciler_wake(&feed->term->roots, 0);
	wake_all(feed->term);
}

static void on_aging(struct loop_timer *timer)
{
	struct quota_term *term = CONTAINER_OF(timer, struct quota_term, aging);
	const struct quota_settings *settings = &term->feature->settings;
	const int64_t now_ms = clock_wall_ms();
	const bool buffer_ended = settings->buffer_until_ms && now_ms >= settings->buffer_until_ms;

	if (term->failed)
		return;
	quota_tree_set_buffer(&term->ledger.stored, buffer_ended ? 0 : settings->buffer_percent);
	quota_tree_set_buffer(&term->ledger.worst, term->ledger.stored.buffer_percent);
	quota_term_check(term, quota_ledger_age(&term->ledger, now_ms));
	quota_allocator_wake(term);
	loop_timer_start(term->feature->context->loop, timer, AGING_MS);
}

/* The lists come after the journal, so they hold all that an earlier leader saw stored and took out of it. */
int quota_term_watch(struct quota_term *term)
{
	for (enum quota_kind kind = 0; kind < QUOTA_KINDS; kind++) {
		struct quota_feed *feed = &term->feeds[kind];

		*feed = (struct quota_feed){
			.listener = {on_put, on_removed, on_state}, .term = term, .kind = kind};
		snprintf(feed->path, sizeof(feed->path), "/api/v1/%s", quota_kind_resource(kind));
		if (kind != QUOTA_COUNTS)
			TRY(kube_watch_new(term->client,
					   &(struct kube_query){.path = feed->path,
								.metadata_only = kind == QUOTA_NAMESPACE,
								.unused_arrays = unused_arrays},
					   &feed->listener, &feed->watch));
	}
	on_aging(&term->aging);
	return quota_roots_start(term);
}

int quota_term_new(struct quota_feature *feature, struct quota_term **result)
{
	struct quota_term *term = calloc(1, sizeof(*term));

	if (!term)
		return error_no_memory();
	term->feature = feature;
	term->client = feature->context->client;
	term->aging.expired = on_aging;
	*result = term;
	quota_term_check(term, quota_journal_open(term));
	return 0;
}

void quota_term_free(struct quota_term *term)
{
	if (!term)
		return;
	loop_timer_stop(term->feature->context->loop, &term->aging);
	EACH (feed, term->feeds)
		kube_watch_free(feed->watch);
	reconciler_done(&term->roots);
	mirror_done(&term->configuration);
	quota_allocator_done(term);
	quota_journal_done(term);
	quota_ledger_done(&term->ledger);
	free(term);
}
