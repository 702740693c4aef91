#include "base/text.h"
#include "base/words.h"
#include "control/quota_term.h"
#include "control/voucher.h"
#include "rules/namespace.h"

#define ROOTS_WEBHOOK "roots.podfence.internal"
#define ROOTS_TWIN "roots." VOUCHER_WEBHOOK ".podfence.internal"
#define MEMBERS_WEBHOOK "members.podfence.internal"

static const json_t *find_webhook(const struct quota_term *term, const char *name)
{
	return json_find(JSON_AT(term->configuration.object, "webhooks"), "name", name);
}

/* Adds to `corrections` if that webhook is amiss. With no rules, it matches nothing. */
static int correct(const struct quota_term *term, const char *name, json_t *roots, json_t *corrections)
{
	const json_t *webhook = find_webhook(term, name);
	json_t *rules = JSON_AT(find_webhook(term, MEMBERS_WEBHOOK), "rules");
	const bool idle = json_array_size(roots) == 0;
	CLEANUP(json_decref)
	json_t *selector = json_pack("{s[{ss ss sO}]}", "matchExpressions", "key", NAME_LABEL, "operator",
				     "In", "values", roots);

	if (!webhook || !rules)
		return error_set(-ENOENT, "%s lacks the webhooks of the chart", term->configuration.path);
	if (idle ? json_array_size(JSON_AT(webhook, "rules")) == 0
		 : json_equal(JSON_AT(webhook, "rules"), rules) &&
			    json_equal(JSON_AT(webhook, "namespaceSelector"), selector))
		return 0;

	json_t *correction = json_pack("{ss sO sO}", "name", name, "rules", idle ? json_null() : rules,
				       "namespaceSelector", idle ? json_null() : selector);

	return json_array_append_new(corrections, correction) < 0 ? error_no_memory() : 0;
}

/* A strategic patch's list of webhooks, or NULL when nothing is amiss. */
static int find_corrections(const struct quota_term *term, json_t **result)
{
	CLEANUP_DONE(strings_done) struct strings roots = {0};
	CLEANUP(json_decref) json_t *names = json_array();
	CLEANUP(json_decref) json_t *corrections = json_array();

	TRY(quota_ledger_roots(&term->ledger, &roots));
	LIST_EACH (root, &roots)
		if (!quota_is_reserved(term->feature, *root) &&
		    json_array_append_new(names, json_string(*root)) < 0)
			return error_no_memory();
	TRY(correct(term, ROOTS_WEBHOOK, names, corrections));
	TRY(correct(term, ROOTS_TWIN, names, corrections));
	*result = json_array_size(corrections) > 0 ? TAKE(corrections) : NULL;
	return 0;
}

static int step(struct reconciler *reconciler)
{
	struct quota_term *term = CONTAINER_OF(reconciler, struct quota_term, roots);
	json_t *corrections = NULL;

	if (!quota_term_is_ready(term))
		return 0;
	TRY(find_corrections(term, &corrections));
	if (!corrections)
		return 0;
	return reconciler_patch(reconciler, term->configuration.path, KUBE_STRATEGIC_PATCH,
				json_pack("{s{sO} so}", "metadata", "resourceVersion",
					  JSON_AT(term->configuration.object, "metadata", "resourceVersion"),
					  "webhooks", corrections));
}

static void on_changed(struct mirror *mirror)
{
	struct quota_term *term = CONTAINER_OF(mirror, struct quota_term, configuration);

	/* It owns the allocated quotas, and may be a new one. */
	MAP_EACH (node, &term->ledger.stored.nodes, struct quota_node, entry)
		node->changed = true;
	reconciler_wake(&term->roots, 0);
	quota_allocator_wake(term);
	quota_admission_wake(term->feature);
}

int quota_roots_start(struct quota_term *term)
{
	term->roots = (struct reconciler){
		.step = step, .purpose = "list the roots of quota trees", .client = term->client};
	term->configuration.changed = on_changed;
	return mirror_start(&term->configuration, term->client, "/apis/admissionregistration.k8s.io/v1", NULL,
			    "validatingwebhookconfigurations", "podfence-quotas");
}

int quota_roots_are_published(struct quota_term *term)
{
	CLEANUP(json_decref) json_t *corrections = NULL;

	TRY(find_corrections(term, &corrections));
	if (corrections && !term->roots.failing)
		reconciler_wake(&term->roots, 0);
	return !corrections;
}

bool quota_is_reserved(const struct quota_feature *feature, const char *namespace)
{
	return IS_ONE_OF(namespace, "kube-system", feature->context->namespace);
}
