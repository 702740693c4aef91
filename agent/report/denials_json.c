#include "base/error.h"
#include "report/fleet_report.h"
#include "report/fleet_text.h"
#include "report/json_stream.h"

/* Takes `object`, and gives it back with more members; NULL when memory runs out. */
static json_t *with_members(json_t *object, json_t *more)
{
	CLEANUP(json_decref) json_t *owned = object;

	return json_object_update_new(owned, more) < 0 ? NULL : TAKE(owned);
}

static json_t *calls_json(const struct calls *calls)
{
	return json_pack("{sI sI sI so so so}", "denied", (json_int_t)calls->denied, "wouldDeny",
			 (json_int_t)calls->would_deny, "admitted", (json_int_t)calls->admitted, "process",
			 fleet_json_text(calls->process), "destination", fleet_json_text(calls->destination),
			 "lastSeen", json_stream_time(calls->last_ms));
}

static json_t *pod_json(const struct pod_identity *identity, const char *verdict, const struct calls *calls)
{
	return with_members(json_pack("{so so so so so}", "namespace", fleet_json_text(identity->namespace),
				      "workload", fleet_json_text(identity->workload), "serviceAccount",
				      fleet_json_text(identity->service_account), "pod",
				      fleet_json_text(identity->name), "verdict", fleet_json_text(verdict)),
			    calls_json(calls));
}

static int print_lists(FILE *out, const struct denials *denials)
{
	struct json_stream stream = json_stream_open(out, "callers");

	LIST_EACH (caller, &denials->callers)
		TRY(json_stream_add(
			&stream,
			with_members(pod_json(&caller->identity, verdict_name(caller->decision.verdict),
					      &caller->calls),
				     json_pack("{sI}", "nodes", (json_int_t)caller->nodes))));
	json_stream_close(&stream, ",\n");
	stream = json_stream_open(out, "exemptions");
	for (size_t i = 0; i < denials->policy->exempt.count; i++)
		TRY(json_stream_add(
			&stream,
			with_members(fleet_json_rule(&denials->policy->exempt.items[i]),
				     json_pack("{so}", "calls",
					       denials->narrowed
						       ? json_null()
						       : json_integer((json_int_t)denials->rule_calls[i])))));
	json_stream_close(&stream, ",\n");
	stream = json_stream_open(out, "nodesNotCovered");
	LIST_EACH (gap, &denials->gaps)
		TRY(json_stream_add(&stream, json_pack("{so so sb}", "name", fleet_json_text(gap->node),
						       "reason", fleet_json_text(gap->reason), "unsupported",
						       gap->unsupported)));
	json_stream_close(&stream, "\n}\n");
	return 0;
}

int denials_report_json(FILE *out, const struct denials *denials)
{
	fputs("{\n\"formatVersion\": 1,\n\"summary\": ", out);
	TRY(json_stream_value(
		out, json_pack("{so sb ss ss sI sI so so}", "time", json_stream_time(clock_wall_ms()),
			       "complete", !node_gaps_count_failed(&denials->gaps), "mode",
			       policy_mode_name(denials->policy->mode), "policyHash", denials->policy->hash,
			       "nodes", (json_int_t)denials->nodes, "nodesWithOtherPolicy",
			       (json_int_t)denials->lagging_nodes, "firstWatchingSince",
			       json_stream_time(denials->first_watching_ms), "allWatchingSince",
			       json_stream_time(denials->last_watching_ms))));
	fputs(",\n\"unattributed\": ", out);
	TRY(json_stream_value(out, calls_json(&denials->unattributed)));
	fputs(",\n", out);
	return print_lists(out, denials);
}

int pod_story_report_json(FILE *out, const struct pod_story *story)
{
	CLEANUP(json_decref)
	json_t *document = with_members(pod_json(&story->identity, story->verdict, &story->calls),
					json_pack("{so so ss so}", "reason", fleet_json_text(story->reason),
						  "node", fleet_json_text(story->node), "source",
						  story->unasked[0] ? "events" : "agent", "agentError",
						  fleet_json_text(story->unasked)));

	return json_print(out, document);
}
