#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "control/quota_sites.h"
#include "control/quota_term.h"
#include "model/object.h"
#include "rules/phrase.h"
#include "rules/quota_usage.h"

enum {
	GATHER_MS = 50,
	NEWS_MS = 150,
	/* Each pod changes the quota of every other member. In a burst, those writes would slow the pods,
	 * which admission bounds anyway. So they wait for a pause, or this long. */
	PAUSE_MS = 500,
	BURST_MS = 3000,
	RETRY_MS = 1000,
	/* A write makes Kubernetes count the namespace's objects anew. It would miss one that is charged and
	 * not yet in its cache, and so free that object's share. */
	COUNTED_MS = 1000,
};

static void pump(struct quota_term *term);

static const char *owner_uid(const struct quota_term *term)
{
	return JSON_TEXT_OR_EMPTY(term->configuration.object, "metadata", "uid");
}

static bool has_counts(const struct amounts *hard)
{
	LIST_EACH (amount, hard)
		if (!quota_usage_covers(amount->resource))
			return true;
	return false;
}

static void after_write(struct quota_writer *writer, int result, const struct kube_response *response)
{
	struct quota_feature *feature = writer->term->feature;
	struct quota_site *site = TAKE(writer->site);
	CLEANUP(json_decref) json_t *object = NULL;

	site->busy = false;
	site->due = true;
	if (result < 0) {
		/* The first two say only that the watch has news on its way. */
		const bool is_news = result == -EEXIST || result == -ENOENT;

		if (!is_news && !TAKE_AND_SET(writer->term->allocator.failing, true))
			log_warn("cannot write, and will keep trying", "namespace", site->namespace, "error",
				 error_message());
		site->not_before_ms = clock_monotonic_ms() + (is_news ? NEWS_MS : RETRY_MS);
		return;
	}
	writer->term->allocator.failing = false;
	if (writer->job == WRITING_EVENT) {
		site->warned = true;
		return;
	}
	feature->writes++;
	/* Unless the watch was quicker, this stands in until it brings the same. */
	if (site->changes == writer->changes &&
	    (writer->job == DELETING_QUOTA || kube_response_json(response, &object) == 0))
		quota_term_check(writer->term, quota_site_observe(site, feature->allocated_name, object));
}

static void on_written(struct kube_call *call, int result, struct kube_response *response)
{
	struct quota_writer *writer = CONTAINER_OF(call, struct quota_writer, call);

	after_write(writer, result, response);
	quota_allocator_wake(writer->term);
	pump(writer->term);
}

static int start(struct quota_writer *writer, struct quota_site *site, const struct kube_request *request)
{
	writer->call.done = on_written;
	TRY(kube_call_start(writer->term->client, &writer->call, request));
	writer->site = site;
	writer->changes = site->changes;
	site->busy = true;
	return 0;
}

/* Takes `taken`, which is NULL for a deletion. */
static int send_quota(struct quota_writer *writer, struct quota_site *site, const char *method, json_t *taken)
{
	CLEANUP(json_decref) json_t *body = taken;
	const bool creates = text_equal(method, "POST");
	CLEANUP(free)
	char *path = text_format("/api/v1/namespaces/%s/resourcequotas%s%s", site->namespace,
				 creates ? "" : "/", creates ? "" : writer->term->feature->allocated_name);

	writer->job = text_equal(method, "DELETE") ? DELETING_QUOTA : WRITING_QUOTA;
	if (!path || (!body && writer->job == WRITING_QUOTA))
		return error_no_memory();
	return start(writer, site,
		     &(struct kube_request){.method = method,
					    .path = path,
					    .json = body,
					    .content_type =
						    text_equal(method, "PATCH") ? KUBE_MERGE_PATCH : NULL});
}

/* The garbage collector removes it with its owner, which goes when the feature is turned off. */
static json_t *make_quota(const struct quota_term *term, const struct amounts *hard)
{
	return json_pack("{ss ss s{ss s{ss ss ss*} s[{ss ss sO ss}]} s{so}}", "apiVersion", "v1", "kind",
			 "ResourceQuota", "metadata", "name", term->feature->allocated_name, "labels",
			 APP_NAME_LABEL, "podfence", APP_COMPONENT_LABEL, "quotas", QUOTA_COUNTS_LABEL,
			 has_counts(hard) ? "true" : NULL, "ownerReferences", "apiVersion",
			 "admissionregistration.k8s.io/v1", "kind", "ValidatingWebhookConfiguration", "name",
			 JSON_AT(term->configuration.object, "metadata", "name"), "uid", owner_uid(term),
			 "spec", "hard", amounts_to_json(hard));
}

static bool is_being_charged(const struct quota_term *term, const struct quota_site *site, int64_t now_ms)
{
	LIST_EACH (reservation, &term->ledger.reservations)
		if (reservation->record->key.kind > QUOTA_BUDGET &&
		    now_ms - reservation->made_ms < QUOTA_TURN_MS &&
		    text_equal(reservation->record->key.namespace, site->namespace))
			return true;
	return now_ms - site->counted_ms < COUNTED_MS;
}

/* After one turn, new charges wait for the write; after two, it goes anyway. */
static bool yields(struct quota_term *term, struct quota_site *site)
{
	const int64_t now_ms = clock_monotonic_ms();

	site->yielded_ms = site->yielded_ms ?: now_ms;
	if (!is_being_charged(term, site, now_ms) || now_ms - site->yielded_ms > 2 * (int64_t)QUOTA_TURN_MS)
		return false;
	site->due = true;
	quota_allocator_wake(term);
	return true;
}

static bool is_as_planned(const struct quota_term *term, const struct native_quota *live,
			  const struct amounts *hard)
{
	if (!live || !live->labelled)
		return hard->count == 0;
	return hard->count && !live->has_finalizers && !live->scoped &&
	       live->labelled_counts == has_counts(hard) && text_equal(live->owner_uid, owner_uid(term)) &&
	       amounts_equal(&live->hard, hard);
}

static int keep_quota(struct quota_writer *writer, struct quota_site *site)
{
	struct quota_term *term = writer->term;
	const struct amounts *hard = &site->allocation;
	const struct native_quota *live = quota_site_find(site, term->feature->allocated_name);
	const bool needs_write = !is_as_planned(term, live, hard);

	if (needs_write && yields(term, site))
		return 0;
	site->yielded_ms = 0;
	if (!needs_write)
		return 0;
	if (live && live->has_finalizers)
		return send_quota(writer, site, "PATCH", json_pack("{s{sn}}", "metadata", "finalizers"));
	/* Scopes cannot be edited away. */
	if (hard->count == 0 || (live && live->scoped))
		return send_quota(writer, site, "DELETE", NULL);
	return send_quota(writer, site, live ? "PUT" : "POST", make_quota(term, hard));
}

static int warn(struct quota_writer *writer, struct quota_site *site, const char *excess)
{
	const struct quota_feature *feature = writer->term->feature;
	const struct native_quota *budget = quota_site_find(site, feature->settings.budget_name);
	const char *now = clock_format_time(clock_wall_ms(), (char[CLOCK_TEXT_SIZE]){0});
	CLEANUP(free) char *path = text_format("/api/v1/namespaces/%s/events", site->namespace);
	CLEANUP(json_decref)
	json_t *event = json_pack(
		"{s{ss} s{ss ss ss ss ss} ss ss ss s{ss} ss ss si}", "metadata", "generateName",
		"podfence-quota.", "involvedObject", "apiVersion", "v1", "kind", "ResourceQuota", "namespace",
		site->namespace, "name", feature->settings.budget_name, "uid", budget ? budget->uid : "",
		"type", "Warning", "reason", "QuotaOvercommitted", "message",
		PHRASE("More is carved and used than the budget has; nothing is evicted. %.900s", excess),
		"source", "component", "podfence", "firstTimestamp", now, "lastTimestamp", now, "count", 1);

	writer->job = WRITING_EVENT;
	return path && event ? start(writer, site,
				     &(struct kube_request){.method = "POST", .path = path, .json = event})
			     : error_no_memory();
}

/* Starts the one write that the namespace needs next, if any. */
static int serve(struct quota_writer *writer, struct quota_site *site)
{
	struct quota_term *term = writer->term;
	struct quota_tree *tree = &term->ledger.stored;
	struct quota_node *node = quota_tree_find(tree, site->namespace);
	const struct quota_record *record = quota_ledger_find_namespace(&term->ledger, site->namespace);
	struct phrase excess = {""};

	if (!record || !record->exists || record->stored.terminating)
		return 0;
	if (!site->planned)
		amounts_done(&site->allocation);
	if (quota_node_is_member(node) && !quota_is_reserved(term->feature, site->namespace)) {
		TRY(quota_tree_sum(tree, quota_node_root(node)));
		if (!site->planned)
			TRY(quota_tree_allocation(tree, node, &site->allocation));
		quota_node_describe_excess(node, &excess);
	}
	site->planned = true;
	site->warned &= *excess.text != '\0';
	TRY(keep_quota(writer, site));
	return !site->busy && *excess.text && !site->warned ? warn(writer, site, excess.text) : 0;
}

static void pump(struct quota_term *term)
{
	struct quota_allocator *allocator = &term->allocator;

	EACH (writer, allocator->writers)
		while (!writer->site && allocator->queue.count && quota_term_is_ready(term)) {
			struct quota_site *site = allocator->queue.items[--allocator->queue.count];

			site->queued = site->due = false;
			writer->term = term;
			quota_term_check(term, serve(writer, site));
			if (!site->busy && !site->due && site->quotas.count == 0)
				quota_sites_remove(&allocator->sites, site);
		}
}

static int enqueue(struct quota_allocator *allocator, struct quota_site *site)
{
	site->due = true;
	if (site->queued || site->busy || site->not_before_ms > clock_monotonic_ms())
		return 0;
	TRY(LIST_PUSH(&allocator->queue, site));
	site->queued = true;
	return 0;
}

static int mark_due(struct quota_allocator *allocator, struct quota_node *node)
{
	struct quota_site *site = quota_sites_find(&allocator->sites, node->name);

	node->changed = false;
	if (!site && quota_node_is_member(node))
		TRY(quota_sites_enter(&allocator->sites, node->name, &site));
	if (site) {
		site->due = true;
		site->planned = false;
	}
	LIST_EACH (child, &node->children)
		TRY(mark_due(allocator, *child));
	return 0;
}

static int sweep_tree(struct quota_term *term, struct quota_node *root)
{
	struct quota_site *site = quota_sites_find(&term->allocator.sites, root->name);
	const int64_t now_ms = clock_monotonic_ms();

	if (site && now_ms - site->charged_ms < PAUSE_MS && now_ms - site->swept_ms < BURST_MS) {
		quota_allocator_wake(term);
		return 0;
	}
	if (site)
		site->swept_ms = now_ms;
	return mark_due(&term->allocator, root);
}

static int sweep(struct quota_term *term)
{
	struct quota_allocator *allocator = &term->allocator;

	MAP_EACH (node, &term->ledger.stored.nodes, struct quota_node, entry)
		if (node->changed && !quota_node_parent(node))
			TRY(sweep_tree(term, node));
	MAP_EACH (site, &allocator->sites, struct quota_site, entry) {
		if (site->due)
			TRY(enqueue(allocator, site));
		if (site->due && !site->queued && !site->busy)
			quota_allocator_wake(term);
	}
	pump(term);
	return 0;
}

static void on_timer(struct loop_timer *timer)
{
	struct quota_term *term = CONTAINER_OF(timer, struct quota_term, allocator.timer);

	if (quota_term_is_ready(term))
		quota_term_check(term, sweep(term));
}

void quota_allocator_wake(struct quota_term *term)
{
	if (term->allocator.timer.running)
		return;
	term->allocator.timer.expired = on_timer;
	loop_timer_start(term->feature->context->loop, &term->allocator.timer, GATHER_MS);
}

int quota_allocator_hurry(struct quota_term *term, const char *namespace)
{
	struct quota_site *site;

	TRY(quota_sites_enter(&term->allocator.sites, namespace, &site));
	site->planned = false;
	TRY(enqueue(&term->allocator, site));
	pump(term);
	return 0;
}

void quota_allocator_note_charge(struct quota_term *term, struct quota_key key)
{
	struct quota_node *node = quota_tree_find(&term->ledger.stored, key.namespace);
	struct quota_site *own = quota_sites_find(&term->allocator.sites, key.namespace);
	struct quota_site *root =
		node ? quota_sites_find(&term->allocator.sites, quota_node_root(node)->name) : NULL;

	if (own && key.kind == QUOTA_COUNTS)
		own->counted_ms = clock_monotonic_ms();
	if (root)
		root->charged_ms = clock_monotonic_ms();
}

bool quota_allocator_is_writing(const struct quota_term *term, const char *namespace)
{
	const struct quota_site *site = quota_sites_find(&term->allocator.sites, namespace);

	if (!site)
		return false;
	LIST_EACH (quota, &site->quotas)
		if (!quota->settled)
			return true;
	return site->busy || (site->yielded_ms && clock_monotonic_ms() - site->yielded_ms > QUOTA_TURN_MS);
}

void quota_allocator_done(struct quota_term *term)
{
	struct quota_allocator *allocator = &term->allocator;

	loop_timer_stop(term->feature->context->loop, &allocator->timer);
	EACH (writer, allocator->writers)
		kube_call_cancel(&writer->call);
	MAP_EACH (site, &allocator->sites, struct quota_site, entry)
		quota_sites_remove(&allocator->sites, site);
	map_done(&allocator->sites);
	LIST_DONE(&allocator->queue);
}
