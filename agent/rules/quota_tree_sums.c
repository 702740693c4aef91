#include "base/text.h"
#include "rules/phrase.h"
#include "rules/quota_tree.h"

quantity quota_tree_buffered(const struct quota_tree *tree, const struct amount *budget)
{
	if (!tree->buffer_percent)
		return budget->value;

	const quantity step = text_ends_with(budget->resource, ".cpu") ? QUANTITY_MILLI : QUANTITY_ONE;

	return budget->value + budget->value * tree->buffer_percent / 100 / step * step;
}

/* Raises what the child has added to `sum`, which is its `own`, to `wanted`. */
static int top_up(struct amounts *sum, const struct amounts *own, const char *resource, quantity wanted)
{
	return amounts_put(sum, AMOUNTS_ADD, resource, quantity_max(0, wanted - amounts_get(own, resource)));
}

/* A slice counts for no less than what is taken inside it, or lowering it would free what is still in use. */
static int add_child(const struct quota_tree *tree, struct quota_sums *sums, const struct quota_node *child)
{
	const struct quota_sums *own = &child->sums;

	TRY(amounts_merge(&sums->carved, AMOUNTS_ADD, &own->carved));
	TRY(amounts_merge(&sums->taken, AMOUNTS_ADD, &own->taken));
	TRY(amounts_merge(&sums->taken_with_buffer, AMOUNTS_ADD, &own->taken_with_buffer));
	TRY(amounts_merge(&sums->used, AMOUNTS_ADD, &own->used));
	LIST_EACH (slice, &child->slice) {
		const char *resource = slice->resource;
		const quantity held = quantity_max(slice->value, amounts_get(&own->taken, resource));

		TRY(top_up(&sums->carved, &own->carved, resource, held));
		TRY(top_up(&sums->taken, &own->taken, resource, held));
		TRY(top_up(&sums->taken_with_buffer, &own->taken_with_buffer, resource,
			   quota_tree_buffered(tree, slice)));
	}
	return 0;
}

int quota_tree_sum(const struct quota_tree *tree, struct quota_node *node)
{
	struct amounts *const sums[] = {&node->sums.carved, &node->sums.taken, &node->sums.taken_with_buffer,
					&node->sums.used};

	if (node->summed)
		return 0;
	EACH (sum, sums) {
		amounts_done(*sum);
		if (*sum != &node->sums.carved)
			TRY(amounts_merge(*sum, AMOUNTS_ADD, &node->used));
	}
	node->height = 1;
	LIST_EACH (child, &node->children) {
		TRY(quota_tree_sum(tree, *child));
		TRY(add_child(tree, &node->sums, *child));
		if ((*child)->height >= node->height)
			node->height = (*child)->height + 1;
	}
	node->summed = true;
	return 0;
}

struct quota_figures quota_node_figures(const struct quota_node *node, const struct amount *budget)
{
	const quantity carved = amounts_get(&node->sums.carved, budget->resource),
		       taken = amounts_get(&node->sums.taken, budget->resource);

	return (struct quota_figures){budget->value, carved, taken - carved, budget->value - taken};
}

int quota_tree_allocation(const struct quota_tree *tree, const struct quota_node *node,
			  struct amounts *allocation)
{
	for (const struct quota_node *owner = node; owner; owner = quota_node_parent(owner))
		LIST_EACH (budget, &owner->budget) {
			/* The nearest budget is its pool. One further up binds only when it is overcommitted.
			 */
			const char *resource = budget->resource;
			const struct amounts *spent = amounts_find(allocation, resource)
							      ? &owner->sums.used
							      : &owner->sums.taken_with_buffer;
			const quantity others =
				amounts_get(spent, resource) - amounts_get(&node->used, resource);

			TRY(amounts_put(
				allocation, AMOUNTS_MIN, resource,
				quantity_max(0, quantity_min(quota_tree_buffered(tree, budget) - others,
							     QUANTITY_LIMIT))));
		}
	return 0;
}

bool quota_node_describe_excess(const struct quota_node *node, struct phrase *phrase)
{
	bool found = false;

	LIST_EACH (budget, &node->budget) {
		const struct quota_figures figures = quota_node_figures(node, budget);

		if (figures.left >= 0)
			continue;
		phrase_append(phrase, "%s%s: " QUOTA_FIGURES_FORMAT, found ? "; " : "", budget->resource,
			      QUOTA_FIGURES_TEXT(budget->resource, figures));
		found = true;
	}
	return found;
}
