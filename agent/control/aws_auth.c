#include "control/aws_auth.h"

#include "base/text.h"
#include "rules/phrase.h"

/* Of each kind; the rest are counted. */
enum { MOST_SENTENCES = 6 };

struct aws_auth_feature {
	struct feature feature;
	struct aws_auth_settings settings;
	/* NULL when AWS is not asked. */
	struct aws_discovery *discovery;
};

static struct aws_auth_feature *self_of(const struct feature *feature)
{
	return CONTAINER_OF(feature, struct aws_auth_feature, feature);
}

static void warn(struct review *review, const char *lead, const struct strings *sentences)
{
	for (size_t i = 0; i < sentences->count && i < MOST_SENTENCES; i++)
		review_warn(review, "%s: %s", lead, sentences->items[i]);
	if (sentences->count > MOST_SENTENCES)
		review_warn(review, "%s: and %zu more", lead, sentences->count - MOST_SENTENCES);
}

static void deny(struct review *review, const struct strings *sentences)
{
	struct phrase reason = {""};

	for (size_t i = 0; i < sentences->count && i < MOST_SENTENCES; i++)
		phrase_append(&reason, "%s%s.", i ? " " : "", sentences->items[i]);
	if (sentences->count > MOST_SENTENCES)
		phrase_append(&reason, " And %zu more.", sentences->count - MOST_SENTENCES);
	review_deny(review, "%s", reason.text);
}

/* The deletion of a whole collection names each object only in the object itself. */
static bool is_aws_auth(const struct review *review)
{
	return text_equal(review->resource, "configmaps") && text_equal(review->namespace, "kube-system") &&
	       text_equal(JSON_TEXT(review->old_object ?: review->object, "metadata", "name"), "aws-auth");
}

static int review_edit(struct feature *feature, struct review *review)
{
	const struct aws_auth_feature *self = self_of(feature);
	CLEANUP_DONE(aws_auth_verdict_done) struct aws_auth_verdict verdict = {0};
	const struct aws_auth_edit edit = {
		.user = review->user,
		.before = review->old_object,
		.after = review->object,
		.policy = &self->settings.policy,
		.cluster = self->discovery ? aws_discovery_answer(self->discovery) : NULL,
	};

	if (!is_aws_auth(review))
		return 0;
	TRY(aws_auth_edit_judge(&edit, &verdict));
	warn(review, "aws-auth", &verdict.warnings);
	if (!verdict.refusals.count)
		return 0;
	if (self->settings.warn_only)
		warn(review, "aws-auth, allowed only by warnOnly", &verdict.refusals);
	else
		deny(review, &verdict.refusals);
	/* The nodes may have gone since the last answer, and whoever was refused will try again. */
	if (self->discovery)
		aws_discovery_hasten(self->discovery);
	return 0;
}

static int write_metrics(const struct feature *feature, FILE *out)
{
	const struct aws_auth_feature *self = self_of(feature);

	if (self->discovery)
		aws_discovery_write_metrics(self->discovery, out);
	return 0;
}

static void free_feature(struct feature *feature)
{
	struct aws_auth_feature *self = self_of(feature);

	aws_discovery_free(self->discovery);
	aws_auth_policy_done(&self->settings.policy);
	free(self);
}

static const struct feature_type type = {
	.name = "aws-auth",
	.webhooks = (const struct webhook[]){{.name = "aws-auth", .review = review_edit}, {0}},
	.write_metrics = write_metrics,
	.free = free_feature,
};

int aws_auth_feature_new(const struct feature_context *context, struct aws_auth_settings *settings,
			 struct feature **feature)
{
	CLEANUP(free) struct aws_auth_feature *self = calloc(1, sizeof(*self));

	if (!self)
		return error_no_memory();
	if (settings->discovery.cluster_name)
		TRY(aws_discovery_new(context->client, settings->discovery, &self->discovery));
	self->feature.type = &type;
	self->settings = TAKE_AND_SET(*settings, (struct aws_auth_settings){0});
	*feature = &TAKE(self)->feature;
	return 0;
}
