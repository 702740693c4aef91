#include "report/node_report.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/json_stream.h"

/* An array of `expression` for each `item` of a list, or NULL when memory runs out. */
#define ARRAY_OF(item, list, expression)                                                                     \
	({                                                                                                   \
		json_t *array_ = json_array();                                                               \
		for (size_t index_ = 0; index_ < (list)->count; index_++) {                                  \
			const __typeof__((list)->items[0]) *item = &(list)->items[index_];                   \
			if (json_array_append_new(array_, expression) < 0)                                   \
				json_decref(TAKE(array_));                                                   \
		}                                                                                            \
		array_;                                                                                      \
	})

/* Null for no text. A process name is any bytes, and JSON holds only UTF-8. */
static json_t *text_json(const char *text)
{
	CLEANUP(free) char *printable = text && *text ? text_printable(text) : NULL;

	return printable ? json_string(printable) : json_null();
}

static json_t *destination_json(const struct destination *destination)
{
	char text[DESTINATION_TEXT_SIZE];

	return json_string(destination_format(destination, text));
}

static json_t *layers_json(const uint64_t counts[LAYER_COUNT])
{
	return json_pack("{sI sI}", layer_name(LAYER_REFUSE), (json_int_t)counts[LAYER_REFUSE],
			 layer_name(LAYER_FENCE), (json_int_t)counts[LAYER_FENCE]);
}

static json_t *usage_json(const struct usage *usage)
{
	return json_pack("{so so sI so so so}", "denied", layers_json(usage->stopped[OUTCOME_DENIED]),
			 "wouldDeny", layers_json(usage->stopped[OUTCOME_WOULD_DENY]), "admitted",
			 (json_int_t)usage->admitted, "process", text_json(usage->last.process),
			 "destination",
			 usage->last.wall_ms ? destination_json(&usage->last.destination) : json_null(),
			 "lastSeen", json_stream_time(usage->last.wall_ms));
}

static json_t *reason_json(const struct pod_status *pod, const struct policy *policy)
{
	char rule[POLICY_RULE_TEXT_SIZE];

	if (pod->contested)
		return json_string("two names claim its UID");
	if (!pod->identity.name[0])
		return json_string("no log directory names it");
	if (pod->decision.rule)
		return json_sprintf("%s: %s",
				    pod->decision.verdict == VERDICT_EXEMPT ? "exempt" : "neverExempt",
				    policy_rule_format(pod->decision.rule, rule));
	if (pod->decision.verdict == VERDICT_OBSERVED && policy->mode == POLICY_ENFORCE)
		return json_string("its namespace is being observed");
	return json_string("no exemption matches");
}

static json_t *pod_json(const struct pod_status *pod, const struct policy *policy)
{
	const struct pod_identity *identity = &pod->identity;
	CLEANUP(json_decref)
	json_t *json = json_pack("{so so so so so sb ss so}", "namespace", text_json(identity->namespace),
				 "name", text_json(identity->name), "uid", text_json(identity->uid),
				 "serviceAccount", text_json(identity->service_account), "workload",
				 text_json(identity->workload), "running", pod->running, "verdict",
				 pod_verdict_name(pod), "reason", reason_json(pod, policy));

	return json_object_update_new(json, usage_json(&pod->usage)) < 0 ? NULL : TAKE(json);
}

/* Calls from before the rule was written count too: they show that it is needed. */
static json_int_t calls_under(const struct policy_rule *rule, const struct pod_statuses *pods)
{
	uint64_t calls = 0;

	LIST_EACH (pod, pods) {
		if (pod->decision.rule != rule)
			continue;
		calls += pod->usage.admitted;
		EACH (layers, pod->usage.stopped)
			calls += (*layers)[LAYER_REFUSE] + (*layers)[LAYER_FENCE];
	}
	return (json_int_t)calls;
}

static json_t *rule_json(const struct policy_rule *rule, const struct node_status *status)
{
	return json_pack("{ss ss* ss* ss* sI}", "namespace", rule->namespace, "serviceAccount",
			 rule->service_account, "pod", rule->pod, "reason", rule->reason, "calls",
			 calls_under(rule, &status->pods) + calls_under(rule, &status->history));
}

static json_t *policy_json(const struct node_status *status)
{
	const struct policy *policy = status->policy;

	return json_pack("{ss sb so so so so}", "hash", policy->hash, "valid", !status->policy_error[0],
			 "error", text_json(status->policy_error), "observe",
			 ARRAY_OF(pattern, &policy->observe, json_string(*pattern)), "exempt",
			 ARRAY_OF(rule, &policy->exempt, rule_json(rule, status)), "neverExempt",
			 ARRAY_OF(rule, &policy->never_exempt, rule_json(rule, status)));
}

static json_t *finding_json(const struct finding *finding)
{
	return json_pack("{ss ss ss so so so so}", "check", finding->check, "severity",
			 severity_name(finding->severity), "kind", finding->kind, "namespace",
			 text_json(finding->namespace), "name", text_json(finding->name), "message",
			 text_json(finding->message), "fix", text_json(finding->fix));
}

json_t *node_report_json(const struct node_status *status, const struct findings *findings)
{
	const struct {
		const char *key;
		json_t *value;
	} fields[] = {
		{"version", json_string(PODFENCE_VERSION)},
		{"time", json_stream_time(clock_wall_ms())},
		{"ready", json_boolean(!status->problem[0])},
		{"enforcing", json_boolean(node_status_is_enforcing(status))},
		{"problem", text_json(status->problem)},
		{"agentRunning", json_boolean(status->agent_acting)},
		{"mode", json_string(policy_mode_name(status->policy->mode))},
		{"policy", policy_json(status)},
		{"watchingSince", json_stream_time(status->watching_since_ms)},
		{"cloud", text_json(status->cloud)},
		{"metadataProxy", json_boolean(status->proxied)},
		{"destinations", ARRAY_OF(destination, &status->destinations, destination_json(destination))},
		{"cgroups", ARRAY_OF(path, &status->kubepods, text_json(*path))},
		{"uplinks",
		 ARRAY_OF(uplink, &status->uplinks,
			  json_pack("{so ss}", "name", text_json(uplink->name), "hook", uplink->hook))},
		{"repairs", layers_json(status->repairs)},
		{"stray", json_integer((json_int_t)status->stray)},
		{"unattributed", usage_json(&status->unattributed)},
		{"pods", ARRAY_OF(pod, &status->pods, pod_json(pod, status->policy))},
		{"history", ARRAY_OF(pod, &status->history, pod_json(pod, status->policy))},
		{"findings", ARRAY_OF(finding, findings, finding_json(finding))},
	};
	json_t *document = json_object();

	EACH (field, fields)
		if (json_object_set_new(document, field->key, field->value) < 0)
			json_decref(TAKE(document));
	return document;
}
