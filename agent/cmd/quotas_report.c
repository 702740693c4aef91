#include "cmd/quotas_report.h"

#include <string.h>

#include "base/text.h"
#include "report/json_stream.h"
#include "report/table.h"
#include "rules/phrase.h"

/* One resource of one namespace. Without a budget of its own, `used` is its part of the pool's. */
struct row {
	const char *resource;
	const struct quota_node *pool;
	struct quota_figures figures;
};

DEFINE_PLAIN_LIST(rows, struct row)

static int find_rows(const struct quota_node *node, struct rows *rows)
{
	for (const struct quota_node *owner = node; owner; owner = quota_node_parent(owner))
		LIST_EACH (budget, &owner->budget) {
			const struct quota_node *nearer = node;

			while (nearer != owner && !amounts_find(&nearer->budget, budget->resource))
				nearer = quota_node_parent(nearer);
			if (nearer != owner)
				continue;

			struct row *row = LIST_ADD(rows);

			if (!row)
				return error_no_memory();
			*row = (struct row){budget->resource, owner, quota_node_figures(node, budget)};
			row->figures.left = quota_node_figures(owner, budget).left;
		}
	return 0;
}

static int compare_rows(const struct row *a, const struct row *b)
{
	return strcmp(a->resource, b->resource);
}

static int sorted_rows(const struct quota_node *node, struct rows *rows)
{
	TRY(find_rows(node, rows));
	LIST_SORT(rows, compare_rows);
	return 0;
}

static int add_to_table(struct table *table, const struct quota_node *node, int depth)
{
	CLEANUP_DONE(rows_done) struct rows rows = {0};

	TRY(sorted_rows(node, &rows));
	table_cell(table, "%*s%s", 2 * depth, "", node->name);
	for (size_t column = 1; rows.count == 0 && column < table->columns; column++)
		table_cell(table, "%s", column == 2 ? "unbounded" : "");
	LIST_EACH (row, &rows) {
		if (row != rows.items)
			table_cell(table, " ");
		table_cell(table, "%s", row->resource);
		if (row->pool == node)
			table_cell(table, "%s", AMOUNT_TEXT(row->resource, row->figures.budget));
		else
			table_cell(table, "shares %s", row->pool->name);
		table_cell(table, "%s", AMOUNT_TEXT(row->resource, row->figures.carved));
		table_cell(table, "%s", AMOUNT_TEXT(row->resource, row->figures.used));
		table_cell(table, "%s", AMOUNT_TEXT(row->resource, row->figures.left));
	}
	LIST_EACH (child, &node->children)
		TRY(add_to_table(table, *child, depth + 1));
	return 0;
}

static void print_note(FILE *out, bool first, const char *text)
{
	text_write_line(out, first ? "\n" : "", text);
}

int quotas_report_table(FILE *out, const struct quota_survey *survey, const struct audit *audit)
{
	CLEANUP_DONE(table_done) struct table table = {0};
	size_t notes = 0;

	if (survey->tops.count == 0) {
		if (!audit_has_errors(audit))
			fputs("No namespace has the label " QUOTA_PARENT_LABEL ".\n", out);
		return 0;
	}
	TABLE_HEAD(&table, "NAMESPACE", "RESOURCE", "BUDGET", "CARVED", "USED", "LEFT");
	LIST_EACH (top, &survey->tops)
		TRY(add_to_table(&table, *top, 0));
	TRY(table_print(&table, out));
	LIST_EACH (finding, &audit->findings)
		print_note(out, notes++ == 0,
			   PHRASE("%s %s: %s", finding->check, finding->namespace, finding->message));
	LIST_EACH (item, &audit->unexamined)
		if (!item->is_error)
			print_note(out, notes++ == 0, PHRASE("not examined: %s", item->reason));
	return 0;
}

static int add_to_json(struct json_stream *stream, const struct quota_node *node)
{
	CLEANUP_DONE(rows_done) struct rows rows = {0};
	CLEANUP(json_decref) json_t *resources = json_object();

	TRY(sorted_rows(node, &rows));
	LIST_EACH (row, &rows) {
		const char *resource = row->resource;

		if (json_object_set_new(
			    resources, resource,
			    json_pack("{ss ss? ss ss ss}", "pool", row->pool->name, "budget",
				      row->pool == node ? AMOUNT_TEXT(resource, row->figures.budget) : NULL,
				      "carved", AMOUNT_TEXT(resource, row->figures.carved), "used",
				      AMOUNT_TEXT(resource, row->figures.used), "left",
				      AMOUNT_TEXT(resource, row->figures.left))) < 0)
			return error_no_memory();
	}
	TRY(json_stream_add(stream, json_pack("{ss ss? sO}", "name", node->name, "parent",
					      node->links.count ? node->links.items[0].parent->name : NULL,
					      "resources", resources)));
	LIST_EACH (child, &node->children)
		TRY(add_to_json(stream, *child));
	return 0;
}

int quotas_report_json(FILE *out, const struct quota_survey *survey, const struct audit *audit)
{
	fputs("{\n", out);

	struct json_stream stream = json_stream_open(out, "namespaces");

	LIST_EACH (top, &survey->tops)
		TRY(add_to_json(&stream, *top));
	json_stream_close(&stream, ",\n");
	stream = json_stream_open(out, "findings");
	LIST_EACH (finding, &audit->findings)
		TRY(json_stream_add(&stream, json_pack("{ss ss ss}", "check", finding->check, "namespace",
						       finding->namespace, "message", finding->message)));
	json_stream_close(&stream, ",\n");
	stream = json_stream_open(out, "unexamined");
	LIST_EACH (item, &audit->unexamined)
		TRY(json_stream_add(&stream, json_pack("{so so so}", "file", json_stream_text(item->file),
						       "line", json_stream_line(item->line), "reason",
						       json_stream_text(item->reason))));
	json_stream_close(&stream, "\n}\n");
	return 0;
}
