/* SARIF 2.1.0, as code-scanning services read it. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "model/check.h"
#include "report/audit_report.h"
#include "report/audit_view.h"
#include "report/json_stream.h"

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* `score` is the security-severity that GitHub turns back into the same word. */
static const struct {
	const char *level, *score;
} grades[SEVERITY_COUNT] = {
	[SEVERITY_INFO] = {"note", "0.0"},      [SEVERITY_LOW] = {"note", "2.0"},
	[SEVERITY_MEDIUM] = {"warning", "5.5"}, [SEVERITY_HIGH] = {"error", "8.0"},
	[SEVERITY_CRITICAL] = {"error", "9.5"},
};

static json_t *take_stream(struct text_stream *stream)
{
	return text_stream_finish(stream) < 0 ? NULL : json_stream_text(stream->text);
}

/* In a message, [text](address) would be a link. */
static void write_message_text(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("[]\\", *text))
			putc('\\', out);
		putc(*text, out);
	}
}

/* The parts in a row; a NULL ends them. */
#define MESSAGE(...) message_json((const char *const[]){__VA_ARGS__, NULL})

static json_t *message_json(const char *const parts[])
{
	CLEANUP_DONE(text_stream_done) struct text_stream stream = {0};

	if (text_stream_open(&stream) < 0)
		return NULL;
	for (; *parts; parts++)
		write_message_text(stream.out, *parts);
	return json_pack("{so}", "text", take_stream(&stream));
}

static json_t *uri_json(const char *path)
{
	CLEANUP_DONE(text_stream_done) struct text_stream stream = {0};

	if (text_stream_open(&stream) < 0)
		return NULL;
	if (*path == '/')
		fputs("file://", stream.out);
	for (path = text_after(path, "./") ?: path; *path; path++) {
		if (isalnum((unsigned char)*path) || strchr("/-._~", *path))
			putc(*path, stream.out);
		else
			fprintf(stream.out, "%%%02X", (unsigned char)*path);
	}
	return take_stream(&stream);
}

static void write_plain(FILE *out, const char *text)
{
	fputs(text, out);
}

/* A new string, or NULL when memory runs out. */
static char *object_title(const char *kind, const char *namespace, const char *name)
{
	CLEANUP_DONE(text_stream_done) struct text_stream stream = {0};

	if (text_stream_open(&stream) < 0)
		return NULL;
	audit_write_object(stream.out, write_plain, kind, namespace, name);
	return text_stream_finish(&stream) < 0 ? NULL : TAKE(stream.text);
}

static json_t *locations_json(const char *title, const char *file, size_t line)
{
	CLEANUP(json_decref) json_t *location = json_object();

	if (*title && json_object_set_new(location, "logicalLocations",
					  json_pack("[{so ss}]", "fullyQualifiedName",
						    json_stream_text(title), "kind", "resource")) < 0)
		return NULL;
	if (file && json_object_set_new(location, "physicalLocation",
					json_pack("{s{so} s{sI}}", "artifactLocation", "uri", uri_json(file),
						  "region", "startLine", (json_int_t)(line ?: 1))) < 0)
		return NULL;
	return json_pack("[O]", location);
}

/* Viewers want a place for each step, and the finding's own is the one there is. */
static json_t *flows_json(const struct finding *finding, const json_t *locations)
{
	CLEANUP(json_decref) json_t *steps = json_array();
	json_t *place = JSON_AT(json_array_get(locations, 0), "physicalLocation");

	for (const struct finding_step *step = finding->chain; step < finding->chain + finding->chain_length;
	     step++) {
		json_t *message = MESSAGE(step->action, " -> ", step->outcome, step->grant ? ", by " : NULL,
					  step->grant);

		if (json_array_append_new(steps, json_pack("{s{so sO*}}", "location", "message", message,
							   "physicalLocation", place)) < 0)
			return NULL;
	}
	return json_pack("[{s[{sO}]}]", "threadFlows", "locations", steps);
}

static json_t *result_json(const struct finding *finding)
{
	CLEANUP(free) char *title = object_title(finding->kind, finding->namespace, finding->name);

	if (!title)
		return NULL;

	CLEANUP(json_decref)
	json_t *result = json_pack("{ss ss so so s{ss}}", "ruleId", finding->check, "level",
				   grades[finding->severity].level, "message",
				   MESSAGE(title, ": ", finding->message, ". Fix: ", finding->fix),
				   "locations", locations_json(title, finding->file, finding->line),
				   "properties", "severity", severity_name(finding->severity));

	if (finding->chain_length &&
	    json_object_set_new(result, "codeFlows", flows_json(finding, JSON_AT(result, "locations"))) < 0)
		return NULL;
	return TAKE(result);
}

static json_t *accepted_json(const struct accepted_finding *accepted)
{
	CLEANUP(json_decref) json_t *result = result_json(&accepted->finding);
	json_t *suppressions =
		json_pack("[{ss ss so}]", "kind", "external", "status", "accepted", "justification",
			  json_stream_text(accepted->reason ?: "in the baseline"));

	return json_object_set_new(result, "suppressions", suppressions) < 0 ? NULL : TAKE(result);
}

static json_t *notification_json(const struct unexamined *item)
{
	CLEANUP(free) char *title = object_title(item->kind, item->namespace, item->name);

	return title ? json_pack("{ss so so}", "level", item->is_error ? "error" : "warning", "message",
				 MESSAGE("Not examined: ", title, *title ? ": " : "", item->reason),
				 "locations", locations_json(title, item->file, item->line))
		     : NULL;
}

static json_t *rule_json(const struct check *check)
{
	return json_pack("{ss s{ss} s{ss+} s{ss} s{s[s] ss}}", "id", check->name, "shortDescription", "text",
			 check->description, "help", "text", "See podfence's docs/checks.md#", check->name,
			 "defaultConfiguration", "level", grades[check->severity].level, "properties", "tags",
			 "security", "security-severity", grades[check->severity].score);
}

int audit_sarif_print(FILE *out, const struct audit *audit)
{
	struct json_stream stream;

	fputs("{\"$schema\": \"" SCHEMA "\", \"version\": \"2.1.0\", \"runs\": [{\n"
	      "  \"tool\": {\"driver\": {\"name\": \"podfence\", \"version\": \"" PODFENCE_VERSION "\",\n",
	      out);
	stream = json_stream_open(out, "rules");
	for (const struct check *check = checks; check->name; check++)
		TRY(json_stream_add(&stream, rule_json(check)));
	json_stream_close(&stream, "}},");

	stream = json_stream_open(out, "results");
	LIST_EACH (finding, &audit->findings)
		TRY(json_stream_add(&stream, result_json(finding)));
	LIST_EACH (accepted, &audit->accepted)
		TRY(json_stream_add(&stream, accepted_json(accepted)));
	json_stream_close(&stream, ",");

	fprintf(out, "  \"invocations\": [{\"executionSuccessful\": %s,\n",
		audit_has_errors(audit) ? "false" : "true");
	stream = json_stream_open(out, "toolExecutionNotifications");
	LIST_EACH (item, &audit->unexamined)
		TRY(json_stream_add(&stream, notification_json(item)));
	json_stream_close(&stream, "}]\n}]}");
	return 0;
}
