#include "base/text.h"
#include "rules/phrase.h"
#include "rules/quota_ledger.h"

/* One resource of one budget above the proposal, as it stands without it. Neither pointer is touched by the
 * trial, which changes only what lies below. */
struct bound {
	struct quota_node *owner;
	const struct amount *budget;
	struct quota_figures figures;
	quantity taken, used;
};

DEFINE_PLAIN_LIST(bounds, struct bound)

struct trial {
	struct quota_ledger *ledger;
	struct quota_key key;
	const struct quota_state *proposal;
	/* The buffer is for workloads: it makes no room for a slice, or for a namespace that moves in. */
	bool is_usage;
	/* A budget that is overdrawn already lets pass what makes it no worse, unless that cannot be told. */
	bool sums_are_inflated;
};

static const struct amounts *taken_in(const struct trial *trial, const struct quota_node *node)
{
	return trial->is_usage ? &node->sums.taken_with_buffer : &node->sums.taken;
}

static int add_bounds(const struct trial *trial, struct quota_node *owner, struct bounds *bounds)
{
	TRY(quota_tree_sum(&trial->ledger->worst, owner));
	LIST_EACH (budget, &owner->budget)
		TRY(LIST_PUSH(bounds, (struct bound){owner, budget, quota_node_figures(owner, budget),
						     amounts_get(taken_in(trial, owner), budget->resource),
						     amounts_get(&owner->sums.used, budget->resource)}));
	return 0;
}

/* The nearest comes first. A budget is no bound on a change to itself. */
static int find_bounds(const struct trial *trial, struct bounds *bounds)
{
	struct quota_tree *tree = &trial->ledger->worst;
	struct quota_node *start = quota_tree_find(
		tree, trial->key.kind == QUOTA_NAMESPACE ? trial->proposal->parent : trial->key.namespace);
	CLEANUP_DONE(quota_nodes_done) struct quota_nodes lineage = {0};

	if (start)
		TRY(quota_tree_lineage(tree, start, &lineage));
	for (size_t index = lineage.count; index-- > 0;)
		if (trial->key.kind != QUOTA_BUDGET || lineage.items[index] != start)
			TRY(add_bounds(trial, lineage.items[index], bounds));
	return 0;
}

static int refuse(const struct trial *trial, const struct bound *bound, quantity growth, quantity limit)
{
	const char *resource = bound->budget->resource;
	const quantity slice =
		trial->key.kind == QUOTA_BUDGET ? amounts_get(&trial->proposal->amounts, resource) : 0;
	struct quota_node *stored = quota_tree_find(&trial->ledger->stored, bound->owner->name);
	struct phrase text = {""};

	phrase_append(&text, "exceeded quota of \"%s\" for %s: asked %s", bound->owner->name, resource,
		      AMOUNT_TEXT(resource, quantity_max(slice, growth)));
	if (slice > growth)
		phrase_append(&text, " (%s more than it holds)", AMOUNT_TEXT(resource, growth));
	phrase_append(&text, ", " QUOTA_FIGURES_FORMAT, QUOTA_FIGURES_TEXT(resource, bound->figures));
	if (limit > bound->budget->value)
		phrase_append(&text, "; the buffer of %u%% raises the budget to %s",
			      trial->ledger->worst.buffer_percent, AMOUNT_TEXT(resource, limit));
	if (stored) {
		TRY(quota_tree_sum(&trial->ledger->stored, stored));

		const quantity reserved = bound->taken - amounts_get(taken_in(trial, stored), resource);

		if (reserved > 0)
			phrase_append(&text, "; %s is reserved for requests that were just admitted",
				      AMOUNT_TEXT(resource, reserved));
	}
	return error_set(-EDQUOT, "%s", text.text);
}

static int check_bound(const struct trial *trial, const struct bound *bound)
{
	const struct quota_tree *tree = &trial->ledger->worst;
	const char *resource = bound->budget->resource;

	TRY(quota_tree_sum(tree, bound->owner));

	const quantity limit = trial->is_usage ? quota_tree_buffered(tree, bound->budget)
					       : bound->budget->value,
		       taken = amounts_get(taken_in(trial, bound->owner), resource),
		       used = amounts_get(&bound->owner->sums.used, resource);

	if (taken > limit && (taken > bound->taken || trial->sums_are_inflated))
		return refuse(trial, bound, quantity_max(0, taken - bound->taken), limit);
	/* Slices may promise more than a lowered budget has. What runs inside them must still fit in it. */
	return used > limit && used > bound->used ? refuse(trial, bound, used - bound->used, limit) : 0;
}

/* The old parent is left out of the trial: that outcome is today's, and needs no room. */
static int try_without_old_parent(const struct trial *trial)
{
	CLEANUP_DONE(strings_done) struct strings parents = {0};

	TRY(strings_add(&parents, trial->proposal->parent));
	return quota_tree_place(&trial->ledger->worst, trial->key.namespace, true, &parents);
}

static int check_room(const struct trial *trial)
{
	struct quota_ledger *ledger = trial->ledger;
	const uint64_t revision = ledger->revision;
	CLEANUP_DONE(bounds_done) struct bounds bounds = {0};
	struct phrase refusal = {""};
	int result = 0;

	TRY(find_bounds(trial, &bounds));
	if (bounds.count == 0 || TRY(quota_ledger_reserve(ledger, trial->key, trial->proposal)) == 0)
		return 0;
	if (trial->key.kind == QUOTA_NAMESPACE)
		TRY(try_without_old_parent(trial));
	LIST_EACH (bound, &bounds)
		if ((result = check_bound(trial, bound)) < 0) {
			phrase_append(&refusal, "%s", error_message());
			break;
		}
	TRY(quota_ledger_release(ledger, &ledger->reservations.items[ledger->reservations.count - 1]));
	ledger->revision = revision;
	return result < 0 ? error_set(result, "%s", refusal.text) : 0;
}

/* Its children would be left with no budget above them. */
static int check_deletion(const struct quota_ledger *ledger, const struct quota_node *node)
{
	LIST_EACH (child, &node->children) {
		const struct quota_record *record = quota_ledger_find_namespace(ledger, (*child)->name);

		if (!record || !record->stored.terminating)
			return error_set(-EPERM,
					 "\"%s\" is the parent of \"%s\": delete or move its children first",
					 node->name, (*child)->name);
	}
	return 0;
}

/* A namespace that may be moving counts under both parents, and so twice in a budget above both. */
static bool any_is_moving(const struct quota_ledger *ledger)
{
	LIST_EACH (reservation, &ledger->reservations)
		if (reservation->record->key.kind == QUOTA_NAMESPACE &&
		    quota_tree_find(&ledger->worst, reservation->record->key.namespace)->links.count > 1)
			return true;
	return false;
}

static int judge_namespace(struct trial *trial)
{
	struct quota_ledger *ledger = trial->ledger;
	const char *parent_name = trial->proposal->parent;
	struct quota_node *node = quota_tree_find(&ledger->worst, trial->key.namespace);

	if (trial->proposal->terminating)
		return node ? check_deletion(ledger, node) : 0;
	if (!parent_name)
		return 0;
	if (text_equal(parent_name, trial->key.namespace))
		return error_set(-ELOOP, "a namespace that is its own parent would make a cycle");

	const struct quota_node *stored_parent = quota_tree_find(&ledger->stored, parent_name);

	if (!stored_parent || !stored_parent->exists)
		return error_set(-ENOENT, "unknown parent: there is no namespace \"%s\"", parent_name);
	if (quota_ledger_is_closing(ledger, parent_name))
		return error_set(-EPERM, "the parent \"%s\" is being deleted", parent_name);
	TRY(quota_tree_may_link(&ledger->worst, node, quota_tree_find(&ledger->worst, parent_name)));
	trial->sums_are_inflated = node && node->links.count && any_is_moving(ledger);
	return check_room(trial);
}

static bool widens_slice(const struct trial *trial)
{
	const struct quota_record *record = quota_ledger_find(trial->ledger, trial->key);

	LIST_EACH (slice, &trial->proposal->amounts)
		if (!record || slice->value > amounts_get(&record->stored.amounts, slice->resource))
			return true;
	return false;
}

int quota_ledger_judge(struct quota_ledger *ledger, struct quota_key key, const struct quota_state *proposal)
{
	struct trial trial = {ledger, key, proposal, .is_usage = key.kind > QUOTA_BUDGET};

	trial.sums_are_inflated = key.kind == QUOTA_BUDGET && widens_slice(&trial) && any_is_moving(ledger);
	return key.kind == QUOTA_NAMESPACE ? judge_namespace(&trial) : check_room(&trial);
}
