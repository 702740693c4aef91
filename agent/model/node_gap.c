#include "model/node_gap.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/error.h"

int node_gaps_add(struct node_gaps *gaps, const char *node, const char *reason, bool unsupported)
{
	CLEANUP(free) char *node_copy = strdup(node), *reason_copy = strdup(reason);

	return node_copy && reason_copy
		       ? LIST_PUSH(gaps, (struct node_gap){TAKE(node_copy), TAKE(reason_copy), unsupported})
		       : error_no_memory();
}

static int compare_gaps(const struct node_gap *a, const struct node_gap *b)
{
	return strcmp(a->node, b->node);
}

void node_gaps_sort(struct node_gaps *gaps)
{
	LIST_SORT(gaps, compare_gaps);
}

size_t node_gaps_count_failed(const struct node_gaps *gaps)
{
	size_t count = 0;

	LIST_EACH (gap, gaps)
		count += !gap->unsupported;
	return count;
}

void node_gaps_done(struct node_gaps *gaps)
{
	LIST_EACH (gap, gaps) {
		free(gap->node);
		free(gap->reason);
	}
	LIST_DONE(gaps);
}
