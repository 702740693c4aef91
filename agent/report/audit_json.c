#include "report/audit_report.h"
#include "report/json_stream.h"

#define TEXT json_stream_text

static json_t *chain_json(const struct finding *finding)
{
	CLEANUP(json_decref) json_t *chain = json_array();

	for (const struct finding_step *step = finding->chain; step < finding->chain + finding->chain_length;
	     step++)
		if (json_array_append_new(chain,
					  json_pack("{so so so}", "action", TEXT(step->action), "grant",
						    TEXT(step->grant), "outcome", TEXT(step->outcome))) < 0)
			return NULL;
	return TAKE(chain);
}

static json_t *finding_json(const struct finding *finding)
{
	return json_pack("{ss ss so so so so so so so so}", "check", finding->check, "severity",
			 severity_name(finding->severity), "kind", TEXT(finding->kind), "namespace",
			 TEXT(finding->namespace), "name", TEXT(finding->name), "message",
			 TEXT(finding->message), "fix", TEXT(finding->fix), "file", TEXT(finding->file),
			 "line", json_stream_line(finding->line), "chain", chain_json(finding));
}

static json_t *accepted_json(const struct accepted_finding *accepted)
{
	CLEANUP(json_decref) json_t *json = finding_json(&accepted->finding);

	if (json_object_set_new(json, "reason", TEXT(accepted->reason)) < 0 ||
	    json_object_set_new(json, "expires", TEXT(accepted->expires)) < 0)
		return NULL;
	return TAKE(json);
}

static json_t *unexamined_json(const struct unexamined *item)
{
	return json_pack("{so so so so so so sb}", "kind", TEXT(item->kind), "namespace",
			 TEXT(item->namespace), "name", TEXT(item->name), "reason", TEXT(item->reason),
			 "file", TEXT(item->file), "line", json_stream_line(item->line), "error",
			 item->is_error);
}

static json_t *namespace_json(const struct audit_namespace *row)
{
	return json_pack("{so sb ss so ss so sI}", "name", TEXT(row->name), "exempt", row->exempt, "level",
			 row->level, "version", TEXT(*row->version ? row->version : NULL), "strictest",
			 row->strictest, "blocker", TEXT(row->blocker), "workloads",
			 (json_int_t)row->workloads);
}

static json_t *file_json(char *const *file)
{
	return TEXT(*file);
}

static json_t *summary_json(const struct audit *audit)
{
	return json_pack("{so so sI sI sI ss sI sb}", "input", TEXT(audit->input), "policy",
			 TEXT(audit->policy), "files", (json_int_t)audit->files, "passedOver",
			 (json_int_t)audit->passed_over.count, "objects", (json_int_t)audit->objects,
			 "failOn", severity_name(audit->fail_on), "failing", (json_int_t)audit_failing(audit),
			 "complete", !audit_has_errors(audit));
}

#define PRINT_LIST(out, key, list, to_json)                                                                  \
	({                                                                                                   \
		struct json_stream stream = json_stream_open(out, key);                                      \
		LIST_EACH (item, list)                                                                       \
			TRY(json_stream_add(&stream, to_json(item)));                                        \
		json_stream_close(&stream, ",");                                                             \
	})

int audit_json_print(FILE *out, const struct audit *audit)
{
	fputs("{\n", out);
	PRINT_LIST(out, "findings", &audit->findings, finding_json);
	PRINT_LIST(out, "unexamined", &audit->unexamined, unexamined_json);
	PRINT_LIST(out, "accepted", &audit->accepted, accepted_json);
	PRINT_LIST(out, "namespaces", &audit->namespaces, namespace_json);
	PRINT_LIST(out, "passedOver", &audit->passed_over, file_json);
	fputs("  \"summary\": ", out);
	TRY(json_stream_value(out, summary_json(audit)));
	fputs("\n}\n", out);
	return 0;
}
