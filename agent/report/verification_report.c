#include <inttypes.h>

#include "base/text.h"
#include "report/fleet_report.h"
#include "report/fleet_text.h"
#include "report/json_stream.h"
#include "report/table.h"

static const char *const result_names[] = {[VERIFICATION_PASSED] = "passed",
					   [VERIFICATION_FAILED] = "failed",
					   [VERIFICATION_INCOMPLETE] = "incomplete"};

static void add_witness(struct table *table, const struct node_evidence *node, enum witness_role role)
{
	const struct witness *witness = &node->witnesses[role];
	const uint64_t counted = witness->denied[LAYER_REFUSE] + witness->denied[LAYER_FENCE];
	size_t reached = 0;

	LIST_EACH (sighting, &witness->sightings)
		reached += sighting_is_reachable(sighting);
	if (!witness->sightings.count)
		table_cell(table, "%s", "");
	else if (role == WITNESS_CONTROL || reached)
		table_cell(table, "reached %zu of %zu", reached, witness->sightings.count);
	else
		table_cell(table, "blocked, %" PRIu64 " counted",
			   counted
				   ?: node->proxied ? witness->unnamed_drops
						    : 0);
}

/* Of the proved nodes, since the others have their own explanation. */
static int print_unserved(FILE *out, const struct verification *verification)
{
	CLEANUP_DONE(strings_done) struct strings unserved = {0};

	LIST_EACH (node, &verification->nodes)
		LIST_EACH (sighting, &node->witnesses[WITNESS_CONTROL].sightings)
			if (node->result == NODE_PROVED && !sighting_is_reachable(sighting) &&
			    !strings_contain(&unserved, sighting->destination))
				TRY(strings_add(&unserved, sighting->destination));
	if (!unserved.count)
		return 0;
	fputs("No proof for these, which a control could not reach either:", out);
	LIST_EACH (destination, &unserved) {
		putc(' ', out);
		text_write_printable(out, *destination);
	}
	putc('\n', out);
	return 0;
}

static void print_conclusion(FILE *out, const struct verification *verification)
{
	size_t lagging = 0;

	LIST_EACH (node, &verification->nodes)
		lagging += node->policy_hash[0] && !text_equal(node->policy_hash, verification->policy_hash);
	if (lagging)
		fprintf(out, "The latest policy has yet to reach %zu node%s.\n", lagging,
			text_plural(lagging));
	fprintf(out, "%s: the guard is proved on %zu of %zu node%s",
		result_names[verification_conclude(verification)],
		verification_count(verification, NODE_PROVED), verification->nodes.count,
		text_plural(verification->nodes.count));
	for (enum node_result result = NODE_PROVED + 1; result < NODE_RESULT_COUNT; result++)
		if (verification_count(verification, result))
			fprintf(out, "; %s: %zu", node_result_name(result),
				verification_count(verification, result));
	fputs(".\n", out);
}

int verification_report_table(FILE *out, const struct verification *verification)
{
	CLEANUP_DONE(table_done) struct table table = {0};

	TABLE_HEAD(&table, "NODE", "RESULT", "POD", "HOSTNETWORK POD", "CONTROL", "DETAIL");
	/* What needs attention comes last, where it stays on the screen. */
	for (enum node_result result = 0; result < NODE_RESULT_COUNT; result++) {
		LIST_EACH (node, &verification->nodes) {
			if (node->result != result)
				continue;
			table_cell(&table, "%s", node->name);
			table_cell(&table, "%s", node_result_name(result));
			for (enum witness_role role = 0; role < WITNESS_COUNT; role++)
				add_witness(&table, node, role);
			table_cell(&table, "%s",
				   !node->detail[0] && node->proxied ? "behind a metadata proxy"
								     : node->detail);
		}
	}
	TRY(table_print(&table, out));
	putc('\n', out);
	TRY(print_unserved(out, verification));
	print_conclusion(out, verification);
	return 0;
}

static json_t *witness_json(const struct node_evidence *node, enum witness_role role)
{
	const struct witness *witness = &node->witnesses[role];
	CLEANUP(json_decref) json_t *results = json_object();

	if (!witness->sightings.count && !witness->failure[0])
		return json_null();
	LIST_EACH (sighting, &witness->sightings)
		if (json_object_set_new(results, sighting->destination, fleet_json_text(sighting->result)) <
		    0)
			return NULL;
	if (role == WITNESS_CONTROL)
		return json_pack("{sO so}", "destinations", results, "error",
				 fleet_json_text(witness->failure));
	return json_pack("{sO so s{sI sI sI}}", "destinations", results, "error",
			 fleet_json_text(witness->failure), "denied", layer_name(LAYER_REFUSE),
			 (json_int_t)witness->denied[LAYER_REFUSE], layer_name(LAYER_FENCE),
			 (json_int_t)witness->denied[LAYER_FENCE], "unattributed",
			 (json_int_t)witness->unnamed_drops);
}

static json_t *node_json(const struct node_evidence *node)
{
	CLEANUP(json_decref)
	json_t *json = json_pack("{so ss so so so so so so so sb}", "name", fleet_json_text(node->name),
				 "result", node_result_name(node->result), "detail",
				 fleet_json_text(node->detail), "agentVersion",
				 fleet_json_text(node->version), "kernel", fleet_json_text(node->kernel),
				 "kubelet", fleet_json_text(node->kubelet), "policyHash",
				 fleet_json_text(node->policy_hash), "mode", fleet_json_text(node->mode),
				 "cloud", fleet_json_text(node->cloud), "metadataProxy", node->proxied);

	for (enum witness_role role = 0; role < WITNESS_COUNT; role++)
		if (json_object_set_new(json, witness_role_name(role), witness_json(node, role)) < 0)
			return NULL;
	return TAKE(json);
}

int verification_report_json(FILE *out, const struct verification *verification)
{
	fputs("{\n\"formatVersion\": 1,\n\"summary\": ", out);
	TRY(json_stream_value(out, json_pack("{ss so so so ss so so ss so sb sI sI}", "result",
					     result_names[verification_conclude(verification)], "started",
					     json_stream_time(verification->started_ms), "finished",
					     json_stream_time(verification->finished_ms), "server",
					     fleet_json_text(verification->server), "podfence",
					     PODFENCE_VERSION, "image", fleet_json_text(verification->image),
					     "kubernetes", fleet_json_text(verification->kubernetes),
					     "policyHash", verification->policy_hash, "nodeSelector",
					     fleet_json_text(verification->node_selector), "allowUnsupported",
					     verification->allow_unsupported, "nodes",
					     (json_int_t)verification->nodes.count, "proved",
					     (json_int_t)verification_count(verification, NODE_PROVED))));
	fputs(",\n\"policies\": ", out);
	TRY(json_stream_value(out, json_incref(verification->policies)));
	fputs(",\n", out);

	struct json_stream stream = json_stream_open(out, "nodes");

	LIST_EACH (node, &verification->nodes)
		TRY(json_stream_add(&stream, node_json(node)));
	json_stream_close(&stream, "\n}\n");
	return 0;
}
