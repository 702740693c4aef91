/* Namespaces under their parents, with budgets and usage. Each resource has pools of its own: a namespace
 * with a budget for it carves a slice from the nearest budget above, and one without shares what is left
 * there.
 *
 * A tree can also hold every outcome of changes that may yet be stored. A namespace then has several parents
 * and a range of budgets, and each sum is the worst case. */
#pragma once

#include <stdint.h>

#include "base/map.h"
#include "rules/quota_amounts.h"

#define QUOTA_PARENT_LABEL "podfence/parent"
#define QUOTA_BUDGET_NAME "tenant-quota"
#define QUOTA_ALLOCATED_SUFFIX "-allocated"

/* Namespaces from a root to a leaf. */
enum { QUOTA_DEPTH_LIMIT = 32 };

DEFINE_PLAIN_LIST(quota_nodes, struct quota_node *)

struct quota_link {
	struct quota_node *parent;
	/* It counts for nothing, since it would close a cycle or pass the depth limit. */
	bool cut;
};

/* What a namespace and all below it come to. */
struct quota_sums {
	/* The slices of the nearest budgets below. One that is overdrawn counts for what it holds. */
	struct amounts carved;
	/* `carved`, and the usage outside those slices; and the same with the buffer added to each slice. */
	struct amounts taken, taken_with_buffer;
	/* Usage, inside slices or not. */
	struct amounts used;
};

/* Read it freely; change it through the functions below. */
struct quota_node {
	struct map_entry entry;
	/* Otherwise it is only named, as a parent or by an object. */
	bool exists;
	struct LIST_OF(struct quota_link) links;
	struct quota_nodes children;
	/* It offers `budget` to those below and takes `slice` from above. They differ only in a range. */
	struct amounts budget, slice;
	struct amounts used;
	/* Set when it or anything below it changes, for the tree's owner to clear. */
	bool changed;
	/* The rest belongs to the tree. */
	struct quota_sums sums;
	bool summed;
	unsigned height, depth;
	size_t named_by;
	uint64_t visit;
	char name[];
};

/* Zeroed, it is empty. A change may free any node that it leaves with nothing to say. */
struct quota_tree {
	struct map nodes;
	unsigned buffer_percent;
	size_t cut_links;
	uint64_t visits;
};

void quota_tree_done(struct quota_tree *tree);
struct quota_node *quota_tree_find(const struct quota_tree *tree, const char *name);

int quota_tree_place(struct quota_tree *tree, const char *name, bool exists, const struct strings *parents);
int quota_tree_set_budget(struct quota_tree *tree, const char *name, const struct amounts *budget,
			  const struct amounts *slice);
/* `rule` is AMOUNTS_ADD or AMOUNTS_SUBTRACT. */
int quota_tree_use(struct quota_tree *tree, const char *name, enum amounts_rule rule,
		   const struct amounts *usage);
void quota_tree_set_buffer(struct quota_tree *tree, unsigned percent);

/* Whether it has a parent or a child. `node` may be NULL. */
bool quota_node_is_member(const struct quota_node *node);
/* Its first parent that counts, or NULL. */
struct quota_node *quota_node_parent(const struct quota_node *node);
struct quota_node *quota_node_root(struct quota_node *node);
/* Appends the node and all above it, each after its parents. */
int quota_tree_lineage(struct quota_tree *tree, struct quota_node *node, struct quota_nodes *lineage);
/* -ELOOP for a cycle and -E2BIG for too deep a tree. */
int quota_tree_may_link(struct quota_tree *tree, struct quota_node *child, struct quota_node *parent);

/* Brings `sums` up to date, in the node and below it. */
int quota_tree_sum(const struct quota_tree *tree, struct quota_node *node);
/* A budget with the buffer added, in whole units; for CPU, in thousandths. */
quantity quota_tree_buffered(const struct quota_tree *tree, const struct amount *budget);

/* One resource of one budget. `used` is outside the slices, and `left` is negative when it is overcommitted.
 */
struct quota_figures {
	quantity budget, carved, used, left;
};

/* These need the sums of the node; and of its root, for the second. */
struct quota_figures quota_node_figures(const struct quota_node *node, const struct amount *budget);
/* The most that the namespace itself may use of each resource that a budget bounds, if the rest keep theirs.
 */
int quota_tree_allocation(const struct quota_tree *tree, const struct quota_node *node,
			  struct amounts *allocation);

/* For a format: "budget 10, carved 4, used 1, left 5". */
#define QUOTA_FIGURES_FORMAT "budget %s, carved %s, used %s, left %s"
#define QUOTA_FIGURES_TEXT(resource, figures)                                                                \
	AMOUNT_TEXT(resource, (figures).budget), AMOUNT_TEXT(resource, (figures).carved),                    \
		AMOUNT_TEXT(resource, (figures).used), AMOUNT_TEXT(resource, (figures).left)

struct phrase;

/* Appends the figures of each resource that the node has too little of. Returns whether there is one. */
bool quota_node_describe_excess(const struct quota_node *node, struct phrase *phrase);
