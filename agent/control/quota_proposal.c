#include "control/quota_proposal.h"

#include "base/text.h"
#include "base/words.h"
#include "control/quota_sites.h"
#include "rules/quota_usage.h"

enum { BUDGET_RESOURCE_LIMIT = 256 };

static bool find_kind(const struct quota_feature *feature, const struct review *review, struct quota_key *key)
{
	const bool is_status = text_equal(review->subresource, "status");

	for (key->kind = 0; key->kind < QUOTA_KINDS; key->kind++)
		if (!*review->group && text_equal(review->resource, quota_kind_resource(key->kind)) &&
		    (key->kind != QUOTA_BUDGET ||
		     (!is_status && text_equal(key->name, feature->settings.budget_name))) &&
		    (key->kind != QUOTA_COUNTS ||
		     (is_status && text_equal(key->name, feature->allocated_name))))
			return true;
	return false;
}

static int read_namespace(const struct quota_feature *feature, const struct quota_proposal *proposal)
{
	const struct review *review = proposal->review;
	const char *parent = proposal->new.parent;

	if (review->operation == REVIEW_DELETE)
		return !proposal->old.terminating;
	if (review->operation == REVIEW_UPDATE && text_equal(proposal->old.parent, parent))
		return 0;
	if (parent && (quota_is_reserved(feature, parent) || quota_is_reserved(feature, proposal->key.name)))
		return error_set(-EPERM,
				 "kube-system and podfence's own namespace cannot be in a tree of quotas");
	LIST_EACH (group, &feature->settings.groups)
		if (!parent && words_in_json(JSON_AT(review->user_info, "groups"), *group))
			return error_set(
				-EPERM,
				"a namespace of the group \"%s\" must have the label " QUOTA_PARENT_LABEL,
				*group);
	return parent || proposal->old.parent;
}

static int read_budget(const struct quota_proposal *proposal)
{
	if (native_quota_is_scoped(proposal->review->object) &&
	    !native_quota_is_scoped(proposal->review->old_object))
		return error_set(-EINVAL, "a budget covers everything in its tree, so it cannot have scopes");
	if (proposal->new.amounts.count > BUDGET_RESOURCE_LIMIT)
		return error_set(-E2BIG, "a budget may name %d resources at most", BUDGET_RESOURCE_LIMIT);
	return !amounts_equal(&proposal->old.amounts, &proposal->new.amounts);
}

static bool grows(const struct quota_proposal *proposal)
{
	LIST_EACH (amount, &proposal->growth)
		if (amount->value > 0)
			return true;
	return false;
}

int quota_proposal_read(const struct quota_feature *feature, const struct review *review,
			struct quota_proposal *proposal)
{
	struct quota_key *key = &proposal->key;

	proposal->review = review;
	key->name = JSON_TEXT_OR_EMPTY(review->object ?: review->old_object, "metadata", "name");
	if (!find_kind(feature, review, key))
		return 0;
	key->namespace = key->kind == QUOTA_NAMESPACE ? key->name : review->namespace;
	if (review->old_object)
		TRY(amounts_saturated(quota_state_read(key->kind, review->old_object, &proposal->old)));
	if (review->object) {
		TRY(quota_state_read(key->kind, review->object, &proposal->new));
	} else {
		TRY(quota_state_copy(&proposal->new, &proposal->old));
		amounts_done(&proposal->new.amounts);
	}
	proposal->new.terminating = review->operation == REVIEW_DELETE;
	proposal->new.version = proposal->old.version;
	if (review->old_object)
		TEXT_COPY(proposal->new.uid, proposal->old.uid);
	TRY(amounts_merge(&proposal->growth, AMOUNTS_ADD, &proposal->new.amounts));
	TRY(amounts_merge(&proposal->growth, AMOUNTS_SUBTRACT, &proposal->old.amounts));
	return key->kind == QUOTA_NAMESPACE ? read_namespace(feature, proposal)
	       : key->kind == QUOTA_BUDGET  ? read_budget(proposal)
					    : grows(proposal);
}

void quota_proposal_done(struct quota_proposal *proposal)
{
	quota_state_done(&proposal->old);
	quota_state_done(&proposal->new);
	amounts_done(&proposal->growth);
}

static bool loosens_budget(const struct quota_proposal *proposal)
{
	LIST_EACH (old, &proposal->old.amounts) {
		const struct amount *new = amounts_find(&proposal->new.amounts, old->resource);

		if (!new || new->value > old->value)
			return true;
	}
	return false;
}

int quota_proposal_authorities(const struct quota_term *term, const struct quota_proposal *proposal,
			       struct strings *namespaces, const char **action)
{
	const struct quota_record *record =
		quota_ledger_find_namespace(&term->ledger, proposal->key.namespace);
	const struct quota_node *node = quota_tree_find(&term->ledger.worst, proposal->key.namespace);

	if (proposal->key.kind == QUOTA_NAMESPACE && !proposal->new.terminating) {
		*action = "set, change or remove the label " QUOTA_PARENT_LABEL;
		if (proposal->old.parent)
			TRY(strings_add(namespaces, proposal->old.parent));
		return proposal->new.parent ? strings_add(namespaces, proposal->new.parent) : 0;
	}
	*action = "raise or remove a budget";
	/* Kubernetes empties a namespace that is being deleted. */
	if (proposal->key.kind == QUOTA_BUDGET && loosens_budget(proposal) && record && node &&
	    !(record->stored.terminating && proposal->new.terminating))
		LIST_EACH (link, &node->links)
			TRY(strings_add(namespaces, link->parent->name));
	return 0;
}

/* The allocated quota asks the same, but a new namespace has none yet. */
static int check_needs_are_stated(struct quota_term *term, const struct quota_proposal *proposal,
				  struct quota_node *node)
{
	CLEANUP_DONE(quota_nodes_done) struct quota_nodes lineage = {0};

	TRY(quota_tree_lineage(&term->ledger.worst, node, &lineage));
	LIST_EACH (owner, &lineage)
		LIST_EACH (budget, &(*owner)->budget)
			if (quota_usage_is_unstated(proposal->review->object, budget->resource))
				return error_set(
					-EINVAL,
					"the quota of \"%s\" limits %s, so each container must specify it, "
					"or a LimitRange give a default",
					(*owner)->name, budget->resource);
	return 0;
}

/* The API server asks its own quotas after us. What they refuse would hold a reservation for nothing. */
static int check_native_quotas(struct quota_term *term, const struct quota_proposal *proposal)
{
	const struct quota_site *site = quota_sites_find(&term->allocator.sites, proposal->key.namespace);

	for (size_t index = 0; site && index < site->quotas.count; index++) {
		const struct native_quota *quota = &site->quotas.items[index];
		const struct amount *asked = native_quota_lacks(quota, &proposal->growth);

		if (!asked)
			continue;

		const char *resource = asked->resource;
		const bool is_ours = text_equal(quota->name, term->feature->allocated_name);

		error_write("exceeded quota: %s, requested: %s=%s, used: %s=%s, limited: %s=%s", quota->name,
			    resource, AMOUNT_TEXT(resource, asked->value), resource,
			    AMOUNT_TEXT(resource, amounts_get(&quota->used, resource)), resource,
			    AMOUNT_TEXT(resource, amounts_get(&quota->enforced, resource)));
		if (!is_ours)
			return quota->settled ? -EDQUOT : -EAGAIN;
		TRY(quota_allocator_hurry(term, proposal->key.namespace));
		return -EAGAIN;
	}
	return 0;
}

int quota_proposal_judge(struct quota_term *term, const struct quota_proposal *proposal)
{
	const struct quota_key key = proposal->key;
	const bool creates = proposal->review->operation == REVIEW_CREATE;
	struct quota_node *node = quota_tree_find(&term->ledger.worst, key.namespace);

	if (!(key.kind == QUOTA_NAMESPACE && creates) && (!node || !node->exists))
		return error_set(-EAGAIN, "the controller has not yet seen the namespace \"%s\"",
				 key.namespace);
	if (key.kind == QUOTA_POD && creates)
		TRY(check_needs_are_stated(term, proposal, node));
	TRY(quota_ledger_judge(&term->ledger, key, &proposal->new));
	return key.kind > QUOTA_COUNTS ? check_native_quotas(term, proposal) : 0;
}
