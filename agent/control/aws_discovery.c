#include "control/aws_discovery.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "control/aws_client.h"
#include "control/aws_survey.h"
#include "kube/backoff.h"
#include "report/prometheus.h"

/* However many edits are refused, AWS gets this long between rounds. */
enum { LEAST_PAUSE_MS = 5 * MS_PER_SECOND };

struct aws_discovery {
	struct aws_discovery_settings settings;
	struct kube_client *kube;
	struct aws_client *aws;
	struct aws_listener listener;
	struct kube_call map_call;
	/* Starts a round, and ends one outside any callback of libcurl's. */
	struct loop_timer start_timer, rest_timer;
	struct aws_survey survey;
	struct kube_backoff backoff;
	struct aws_cluster answer;
	/* When the answer came, on each clock; 0 before the first. */
	int64_t answered_wall_ms, answered_ms;
	bool is_asking, is_failing;
	uint64_t rounds, errors;
};

static struct loop *loop_of(const struct aws_discovery *discovery)
{
	return kube_client_loop(discovery->kube);
}

static void keep_answer(struct aws_discovery *discovery)
{
	const struct aws_cluster *old = &discovery->answer, *found = &discovery->survey.found;

	if (!discovery->answered_wall_ms || discovery->is_failing || old->mode != found->mode ||
	    old->node_roles.count != found->node_roles.count ||
	    old->fargate_roles.count != found->fargate_roles.count ||
	    old->access_entries.count != found->access_entries.count)
		log_info("AWS answered", "mode", aws_mode_name(found->mode), "node_roles",
			 LOG_NUMBER(found->node_roles.count), "fargate_roles",
			 LOG_NUMBER(found->fargate_roles.count), "access_entries",
			 LOG_NUMBER(found->access_entries.count));
	aws_cluster_done(&discovery->answer);
	discovery->answer = TAKE_AND_SET(discovery->survey.found, (struct aws_cluster){0});
	discovery->answered_wall_ms = clock_wall_ms();
	discovery->answered_ms = clock_monotonic_ms();
	discovery->backoff = (struct kube_backoff){0};
}

static void end_round(struct aws_discovery *discovery, int result)
{
	int64_t pause_ms = discovery->settings.interval_ms;

	if (result < 0) {
		const int64_t backoff_ms = kube_backoff_next(&discovery->backoff, 0);

		pause_ms = MIN(pause_ms, backoff_ms);
		discovery->errors++;
		log_warn("cannot discover the cluster's roles", "error", error_message(), "using",
			 discovery->answered_wall_ms ? "the last answer" : "the stored map");
	} else {
		keep_answer(discovery);
	}
	discovery->rounds++;
	discovery->is_asking = false;
	discovery->is_failing = result < 0;
	aws_survey_done(&discovery->survey);
	loop_timer_start(loop_of(discovery), &discovery->rest_timer, 0);
	loop_timer_start(loop_of(discovery), &discovery->start_timer, pause_ms);
}

/* `result` is that of the step before. */
static void go_on(struct aws_discovery *discovery, int result)
{
	CLEANUP_DONE(aws_request_done) struct aws_request request = {0};
	const int next = result < 0 ? result : aws_survey_next(&discovery->survey, &request);

	if (next > 0)
		aws_client_call(discovery->aws, &request);
	else
		end_round(discovery, next);
}

static void on_answer(struct aws_listener *listener, int result, const json_t *answer)
{
	struct aws_discovery *discovery = CONTAINER_OF(listener, struct aws_discovery, listener);

	go_on(discovery, aws_survey_answer(&discovery->survey, result, answer));
}

static int read_map(struct aws_auth *map, int result, const struct kube_response *response)
{
	CLEANUP(json_decref) json_t *config_map = NULL;

	if (result != -ENOENT)
		TRY_WITH(result < 0 ? result : kube_response_json(response, &config_map),
			 "cannot read aws-auth");
	return aws_auth_read(map, config_map);
}

static void on_map(struct kube_call *call, int result, struct kube_response *response)
{
	struct aws_discovery *discovery = CONTAINER_OF(call, struct aws_discovery, map_call);

	go_on(discovery, read_map(&discovery->survey.found.map, result, response));
}

static void on_start(struct loop_timer *timer)
{
	struct aws_discovery *discovery = CONTAINER_OF(timer, struct aws_discovery, start_timer);
	const struct kube_request request = {.path = "/api/v1/namespaces/kube-system/configmaps/aws-auth"};
	const int result = kube_call_start(discovery->kube, &discovery->map_call, &request);

	discovery->is_asking = true;
	if (result < 0)
		end_round(discovery, result);
}

static void on_rest(struct loop_timer *timer)
{
	aws_client_rest(CONTAINER_OF(timer, struct aws_discovery, rest_timer)->aws);
}

int aws_discovery_new(struct kube_client *kube, struct aws_discovery_settings settings,
		      struct aws_discovery **discovery)
{
	CLEANUP(aws_discovery_free) struct aws_discovery *made = malloc(sizeof(*made));

	if (!made)
		return error_no_memory();
	*made = (struct aws_discovery){
		.settings = settings,
		.kube = kube,
		.listener.answered = on_answer,
		.map_call.done = on_map,
		.start_timer.expired = on_start,
		.rest_timer.expired = on_rest,
		.survey.cluster_name = settings.cluster_name,
	};
	TRY(aws_client_new(loop_of(made), settings.region, &made->listener, &made->aws));
	loop_timer_start(loop_of(made), &made->start_timer, 0);
	*discovery = TAKE(made);
	return 0;
}

void aws_discovery_free(struct aws_discovery *discovery)
{
	if (!discovery)
		return;
	loop_timer_stop(loop_of(discovery), &discovery->start_timer);
	loop_timer_stop(loop_of(discovery), &discovery->rest_timer);
	kube_call_cancel(&discovery->map_call);
	aws_client_free(discovery->aws);
	aws_survey_done(&discovery->survey);
	aws_cluster_done(&discovery->answer);
	free(discovery);
}

const struct aws_cluster *aws_discovery_answer(const struct aws_discovery *discovery)
{
	return discovery->answered_wall_ms ? &discovery->answer : NULL;
}

void aws_discovery_hasten(struct aws_discovery *discovery)
{
	const int64_t due_ms = discovery->answered_ms + MIN(LEAST_PAUSE_MS, discovery->settings.interval_ms);

	if (discovery->answered_wall_ms && !discovery->is_asking && !discovery->is_failing)
		loop_timer_start(loop_of(discovery), &discovery->start_timer,
				 MAX(due_ms - clock_monotonic_ms(), 0));
}

void aws_discovery_write_metrics(const struct aws_discovery *discovery, FILE *out)
{
	const struct aws_cluster *answer = &discovery->answer;

	metric_single(out, "podfence_aws_discovery_rounds_total",
		      "Rounds of asking AWS for the cluster's roles.", discovery->rounds);
	metric_single(out, "podfence_aws_discovery_errors_total", "Rounds that failed.", discovery->errors);
	metric_single(out, "podfence_aws_discovery_answered_timestamp_seconds",
		      "When AWS last gave a whole answer; 0 before the first.",
		      (uint64_t)discovery->answered_wall_ms / MS_PER_SECOND);

	const struct metric roles = metric_begin(out, "podfence_aws_roles", "Roles in AWS's last answer.");

	METRIC_SAMPLE(roles, answer->node_roles.count, "kind", "node");
	METRIC_SAMPLE(roles, answer->fargate_roles.count, "kind", "fargate");
	METRIC_SAMPLE(roles, answer->access_entries.count, "kind", "access-entry");
}
