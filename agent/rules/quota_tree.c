#include "rules/quota_tree.h"

#include <string.h>

struct quota_node *quota_tree_find(const struct quota_tree *tree, const char *name)
{
	return MAP_FIND(&tree->nodes, name, struct quota_node, entry);
}

static int enter(struct quota_tree *tree, const char *name, struct quota_node **result)
{
	if ((*result = quota_tree_find(tree, name)))
		return 0;

	const size_t size = strlen(name) + 1;
	CLEANUP(free) struct quota_node *node = calloc(1, sizeof(*node) + size);

	if (!node)
		return error_no_memory();
	memcpy(node->name, name, size);
	node->changed = true;
	node->height = 1;
	TRY(map_add(&tree->nodes, &node->entry, node->name));
	*result = TAKE(node);
	return 0;
}

static void forget_sums(struct quota_node *node)
{
	amounts_done(&node->sums.carved);
	amounts_done(&node->sums.taken);
	amounts_done(&node->sums.taken_with_buffer);
	amounts_done(&node->sums.used);
	node->summed = false;
	node->changed = true;
}

static void free_node(struct quota_node *node)
{
	forget_sums(node);
	amounts_done(&node->budget);
	amounts_done(&node->slice);
	amounts_done(&node->used);
	LIST_DONE(&node->links);
	LIST_DONE(&node->children);
	free(node);
}

void quota_tree_done(struct quota_tree *tree)
{
	MAP_EACH (node, &tree->nodes, struct quota_node, entry)
		free_node(node);
	map_done(&tree->nodes);
}

static void prune(struct quota_tree *tree, struct quota_node *node)
{
	if (node->exists || node->named_by || node->links.count || node->slice.count || node->used.count)
		return;
	map_remove(&tree->nodes, &node->entry);
	free_node(node);
}

static void touch_once(struct quota_node *node, uint64_t visit)
{
	if (TAKE_AND_SET(node->visit, visit) == visit)
		return;
	forget_sums(node);
	LIST_EACH (link, &node->links)
		if (!link->cut)
			touch_once(link->parent, visit);
}

static void touch(struct quota_tree *tree, struct quota_node *node)
{
	touch_once(node, ++tree->visits);
}

static int climb(struct quota_node *node, uint64_t visit, struct quota_nodes *lineage)
{
	if (TAKE_AND_SET(node->visit, visit) == visit)
		return 0;
	node->depth = 1;
	LIST_EACH (link, &node->links) {
		if (link->cut)
			continue;
		TRY(climb(link->parent, visit, lineage));
		if (link->parent->depth >= node->depth)
			node->depth = link->parent->depth + 1;
	}
	return LIST_PUSH(lineage, node);
}

int quota_tree_lineage(struct quota_tree *tree, struct quota_node *node, struct quota_nodes *lineage)
{
	return climb(node, ++tree->visits, lineage);
}

int quota_tree_may_link(struct quota_tree *tree, struct quota_node *child, struct quota_node *parent)
{
	CLEANUP_DONE(quota_nodes_done) struct quota_nodes lineage = {0};

	TRY(quota_tree_lineage(tree, parent, &lineage));
	if (child && child->visit == tree->visits)
		return error_set(-ELOOP,
				 "the parent \"%s\" would make a cycle: it is \"%s\" or lies below it",
				 parent->name, child->name);
	if (child)
		TRY(quota_tree_sum(tree, child));
	if (parent->depth + (child ? child->height : 1) > QUOTA_DEPTH_LIMIT)
		return error_set(-E2BIG, "under \"%s\" the tree would be more than %d namespaces deep",
				 parent->name, QUOTA_DEPTH_LIMIT);
	return 0;
}

static int join(struct quota_tree *tree, struct quota_node *child, struct quota_link *link)
{
	const int result = quota_tree_may_link(tree, child, link->parent);

	if (result < 0)
		return result == -ENOMEM ? result : 0;
	TRY(LIST_PUSH(&link->parent->children, child));
	link->cut = false;
	tree->cut_links--;
	touch(tree, child);
	return 0;
}

static void unlink_parents(struct quota_tree *tree, struct quota_node *node)
{
	LIST_EACH (link, &node->links) {
		struct quota_node *parent = link->parent;

		tree->cut_links -= link->cut;
		LIST_EACH (child, &parent->children)
			if (*child == node) {
				LIST_REMOVE(&parent->children, child);
				break;
			}
		parent->named_by--;
		if (parent != node)
			prune(tree, parent);
	}
	node->links.count = 0;
}

static int mend_cut_links(struct quota_tree *tree)
{
	MAP_EACH (node, &tree->nodes, struct quota_node, entry)
		LIST_EACH (link, &node->links)
			if (link->cut)
				TRY(join(tree, node, link));
	return 0;
}

int quota_tree_place(struct quota_tree *tree, const char *name, bool exists, const struct strings *parents)
{
	struct quota_node *node, *parent;

	TRY(enter(tree, name, &node));

	const bool had_parent = quota_node_parent(node) != NULL;

	touch(tree, node);
	unlink_parents(tree, node);
	node->exists = exists;
	LIST_EACH (parent_name, parents) {
		TRY(enter(tree, *parent_name, &parent));

		struct quota_link *link = LIST_ADD(&node->links);

		if (!link)
			return error_no_memory();
		*link = (struct quota_link){parent, .cut = true};
		parent->named_by++;
		tree->cut_links++;
		TRY(join(tree, node, link));
	}
	prune(tree, node);
	return had_parent && tree->cut_links ? mend_cut_links(tree) : 0;
}

int quota_tree_set_budget(struct quota_tree *tree, const char *name, const struct amounts *budget,
			  const struct amounts *slice)
{
	struct quota_node *node;

	TRY(enter(tree, name, &node));
	touch(tree, node);
	amounts_done(&node->budget);
	amounts_done(&node->slice);
	TRY(amounts_merge(&node->budget, AMOUNTS_REPLACE, budget));
	TRY(amounts_merge(&node->slice, AMOUNTS_REPLACE, slice));
	prune(tree, node);
	return 0;
}

int quota_tree_use(struct quota_tree *tree, const char *name, enum amounts_rule rule,
		   const struct amounts *usage)
{
	struct quota_node *node;

	if (usage->count == 0)
		return 0;
	TRY(enter(tree, name, &node));
	touch(tree, node);
	TRY(amounts_merge(&node->used, rule, usage));
	prune(tree, node);
	return 0;
}

void quota_tree_set_buffer(struct quota_tree *tree, unsigned percent)
{
	if (TAKE_AND_SET(tree->buffer_percent, percent) == percent)
		return;
	MAP_EACH (node, &tree->nodes, struct quota_node, entry)
		forget_sums(node);
}

bool quota_node_is_member(const struct quota_node *node)
{
	return node && (node->links.count || node->named_by);
}

struct quota_node *quota_node_parent(const struct quota_node *node)
{
	LIST_EACH (link, &node->links)
		if (!link->cut)
			return link->parent;
	return NULL;
}

struct quota_node *quota_node_root(struct quota_node *node)
{
	for (struct quota_node *parent; (parent = quota_node_parent(node));)
		node = parent;
	return node;
}
