/* Aligned columns for a terminal. Cells are made printable, so they may hold a tenant's text. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "base/list.h"

/* Zeroed, it is empty. A failed allocation is reported once, by table_print. */
struct table {
	struct strings cells;
	size_t columns;
	bool failed;
};

/* Sets the columns: TABLE_HEAD(&table, "NAMESPACE", "POD"). */
#define TABLE_HEAD(table, ...) table_head(table, (const char *const[]){__VA_ARGS__, NULL})
void table_head(struct table *table, const char *const titles[]);
/* Adds the next cell, row after row. An empty one shows as "-". */
PRINTF_LIKE(2) void table_cell(struct table *table, const char *format, ...);
int table_print(const struct table *table, FILE *out);
void table_done(struct table *table);
