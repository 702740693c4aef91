#include "control/quota_term.h"

#include "base/text.h"
#include "control/voucher.h"
#include "report/prometheus.h"
#include "rules/phrase.h"

static struct quota_feature *feature_of(const struct feature *feature)
{
	return CONTAINER_OF(feature, struct quota_feature, feature);
}

static void end_term(struct quota_feature *feature)
{
	loop_timer_stop(feature->context->loop, &feature->restart);
	quota_term_free(TAKE(feature->term));
	quota_admission_reset(feature);
}

static void start_term(struct loop_timer *timer)
{
	struct quota_feature *feature = CONTAINER_OF(timer, struct quota_feature, restart);

	end_term(feature);
	if (quota_term_new(feature, &feature->term) < 0)
		loop_timer_start(feature->context->loop, timer, QUOTA_RESTART_MS);
}

static void on_leading(struct feature *base, bool leading)
{
	struct quota_feature *feature = feature_of(base);

	if (leading)
		start_term(&feature->restart);
	else
		end_term(feature);
}

static int write_tree_metrics(struct quota_term *term, FILE *out)
{
	const struct metric overcommitted =
		metric_begin(out, "podfence_quota_overcommitted",
			     "1 for a namespace whose budget is less than what is carved and used under it");
	size_t members = 0;

	MAP_EACH (node, &term->ledger.stored.nodes, struct quota_node, entry) {
		if (!node->exists || !quota_node_is_member(node))
			continue;
		members++;
		TRY(quota_tree_sum(&term->ledger.stored, node));
		if (quota_node_describe_excess(node, &(struct phrase){""}))
			METRIC_SAMPLE(overcommitted, 1, "namespace", node->name);
	}
	metric_single(out, "podfence_quota_namespaces", "Namespaces in a tree of quotas", members);
	metric_single(out, "podfence_quota_reservations",
		      "Requests that were admitted and are not yet stored", term->ledger.reservations.count);
	metric_single(out, "podfence_quota_buffer_percent", "What is added to each pool at present",
		      term->ledger.stored.buffer_percent);
	return 0;
}

static int write_metrics(const struct feature *base, FILE *out)
{
	const struct quota_feature *feature = feature_of(base);
	const bool deciding = quota_term_is_ready(feature->term);

	metric_single(out, "podfence_quota_deciding", "1 on the leader, once it has read the cluster",
		      deciding);
	metric_single(out, "podfence_quota_writes_total", "Allocated quotas written or removed",
		      feature->writes);
	metric_single(out, "podfence_quota_refusals_total", "Requests refused for the sake of a tree",
		      feature->refusals);
	return deciding ? write_tree_metrics(feature->term, out) : 0;
}

static void free_feature(struct feature *base)
{
	struct quota_feature *feature = feature_of(base);

	end_term(feature);
	quota_admission_done(feature);
	strings_done(&feature->settings.groups);
	free(feature);
}

/* They differ only in what the chart has the API server send to each. */
static const struct webhook webhooks[] = {
	{"members", quota_admission_review, .leader_only = true, .needs_voucher = true},
	{"roots", quota_admission_review, .leader_only = true, .needs_voucher = true},
	{"namespaces", quota_admission_review, .leader_only = true, .needs_voucher = true},
	{"unlabelled", quota_admission_review, .leader_only = true, .needs_voucher = true},
	{"counts", quota_admission_review, .leader_only = true, .needs_voucher = true},
	{VOUCHER_WEBHOOK, .leader_only = true},
	{0},
};

static const struct feature_type type = {
	.name = "quotas",
	.webhooks = webhooks,
	.leading = on_leading,
	.write_metrics = write_metrics,
	.free = free_feature,
};

int quota_feature_new(const struct feature_context *context, struct quota_settings *settings,
		      struct feature **result)
{
	struct quota_feature *feature = malloc(sizeof(*feature));

	if (!feature)
		return error_no_memory();
	*feature = (struct quota_feature){.feature.type = &type,
					  .context = context,
					  .settings = *settings,
					  .restart.expired = start_term};
	settings->groups = (struct strings){0};
	snprintf(feature->allocated_name, sizeof(feature->allocated_name), "%s" QUOTA_ALLOCATED_SUFFIX,
		 settings->budget_name);
	*result = &feature->feature;
	return 0;
}
