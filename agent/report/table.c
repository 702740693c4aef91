#include "report/table.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

enum { GUTTER = 3 };

void table_head(struct table *table, const char *const titles[])
{
	for (; titles[table->columns]; table->columns++)
		table_cell(table, "%s", titles[table->columns]);
}

void table_cell(struct table *table, const char *format, ...)
{
	CLEANUP(free) char *text = TEXT_FORMAT_ARGUMENTS(format);
	CLEANUP(free) char *printable = text ? text_printable(*text ? text : "-") : NULL;

	if (!printable || strings_add(&table->cells, printable) < 0)
		table->failed = true;
}

int table_print(const struct table *table, FILE *out)
{
	CLEANUP(free) size_t *widths = calloc(table->columns, sizeof(*widths));

	if (!widths || table->failed)
		return error_no_memory();
	for (size_t i = 0; i < table->cells.count; i++)
		if (strlen(table->cells.items[i]) > widths[i % table->columns])
			widths[i % table->columns] = strlen(table->cells.items[i]);
	for (size_t i = 0; i < table->cells.count; i++) {
		if ((i + 1) % table->columns == 0)
			fprintf(out, "%s\n", table->cells.items[i]);
		else
			fprintf(out, "%-*s", (int)widths[i % table->columns] + GUTTER, table->cells.items[i]);
	}
	return 0;
}

void table_done(struct table *table)
{
	strings_done(&table->cells);
}
