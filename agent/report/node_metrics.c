#include "report/node_report.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/prometheus.h"

static void write_counts(struct metric metric, const char *namespace, const char *pod,
			 const uint64_t counts[LAYER_COUNT])
{
	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		METRIC_SAMPLE(metric, counts[layer], "namespace", namespace, "pod", pod, "layer",
			      layer_name(layer));
}

static bool is_namesake(const struct pod_identity *a, const struct pod_identity *b)
{
	return text_equal(a->name, b->name) && text_equal(a->namespace, b->namespace);
}

/* Pods of one name, such as a StatefulSet's, share a series. One with no count has none. */
static void write_stopped(struct metric metric, const struct node_status *status, enum outcome outcome)
{
	const struct pod_status *end = status->pods.items + status->pods.count;
	uint64_t sum[LAYER_COUNT] = {0};

	write_counts(metric, "", "", status->unattributed.stopped[outcome]);
	LIST_EACH (pod, &status->pods) {
		for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
			sum[layer] += pod->usage.stopped[outcome][layer];
		if (pod + 1 < end && is_namesake(&pod->identity, &pod[1].identity))
			continue;
		if (pod->identity.name[0] && (sum[LAYER_REFUSE] || sum[LAYER_FENCE]))
			write_counts(metric, pod->identity.namespace, pod->identity.name, sum);
		sum[LAYER_REFUSE] = sum[LAYER_FENCE] = 0;
	}
}

static void write_pods(struct metric metric, const struct node_status *status)
{
	static const char *const verdicts[] = {"guarded", "observed", "exempt", "unknown"};

	EACH (verdict, verdicts) {
		uint64_t count = 0;

		LIST_EACH (pod, &status->pods)
			count += pod->running && text_equal(pod_verdict_name(pod), *verdict);
		METRIC_SAMPLE(metric, count, "verdict", *verdict);
	}
}

static void write_exposures(struct metric metric, const struct node_status *status)
{
	LIST_EACH (exposure, &status->exposures)
		METRIC_SAMPLE(metric, (exposure->ms + MS_PER_SECOND - 1) / MS_PER_SECOND, "namespace",
			      exposure->namespace, "pod", exposure->name);
}

void node_report_metrics(FILE *out, const struct node_status *status)
{
	metric_single(out, "podfence_enforcing", "1 while the guard is in effect and in enforce mode.",
		      node_status_is_enforcing(status));
	metric_single(out, "podfence_ready", "1 while the node is as the policy says, in any mode.",
		      !status->problem[0]);
	METRIC_SAMPLE(metric_begin(out, "podfence_policy_info", "The policy in force."), 1, "hash",
		      status->policy->hash, "mode", policy_mode_name(status->policy->mode));
	metric_single(out, "podfence_policy_valid",
		      "0 while the policy file is refused and an earlier policy is kept.",
		      !status->policy_error[0]);
	write_stopped(metric_begin(out, "podfence_denied_total", "Connections refused and packets dropped."),
		      status, OUTCOME_DENIED);
	write_stopped(metric_begin(out, "podfence_would_deny_total",
				   "Connections and packets that were let through only for observation."),
		      status, OUTCOME_WOULD_DENY);
	metric_single(out, "podfence_stray_packets_total",
		      "Kernel-made ACKs and resets that belonged to no admitted connection.", status->stray);
	metric_single(out, "podfence_log_suppressed_total", "Denials that were counted but not logged.",
		      status->unreported);
	write_pods(metric_begin(out, "podfence_pods", "Running pods, by verdict."), status);
	write_exposures(metric_begin(out, "podfence_unguarded_seconds",
				     "How long a pod may have run before the guard did."),
			status);

	const struct metric repairs = metric_begin(
		out, "podfence_repairs_total", "Times that a program had lost its place and was put back.");

	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		METRIC_SAMPLE(repairs, status->repairs[layer], "layer", layer_name(layer));
}
