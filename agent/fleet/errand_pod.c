#include "fleet/errand_pod.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/words.h"
#include "fleet/api.h"

/* It requests nothing, so it fits on a full node and evicts nobody. */
static const char base_container[] =
	"{\"name\": \"podfence\", \"terminationMessagePolicy\": \"FallbackToLogsOnError\","
	" \"resources\": {\"requests\": {\"cpu\": \"0\", \"memory\": \"0\"}, \"limits\": {\"cpu\": \"1\", \"memory\": \"64Mi\"}},"
	" \"securityContext\": {\"allowPrivilegeEscalation\": false, \"readOnlyRootFilesystem\": true,"
	"  \"capabilities\": {\"drop\": [\"ALL\"]}}}";

static const char base_spec[] =
	"{\"restartPolicy\": \"Never\", \"automountServiceAccountToken\": false, \"enableServiceLinks\": false,"
	" \"dnsPolicy\": \"Default\", \"terminationGracePeriodSeconds\": 1, \"tolerations\": [{\"operator\": \"Exists\"}],"
	" \"securityContext\": {\"runAsNonRoot\": true, \"runAsUser\": 65532, \"runAsGroup\": 65532,"
	"  \"seccompProfile\": {\"type\": \"RuntimeDefault\"}}}";

/* Takes `own`. */
static json_t *merge(const char *base, json_t *own, const json_t *more)
{
	CLEANUP(json_decref) json_t *merged = json_loads(base, 0, NULL);

	if (json_object_update_new(merged, own) < 0 ||
	    (more && json_object_update_recursive(merged, (json_t *)more) < 0))
		return NULL;
	return TAKE(merged);
}

json_t *errand_pod_make(const struct errand_pod *pod, const struct errands_options *options)
{
	json_t *container = merge(base_container,
				  json_pack("{ss ss sO}", "image", pod->image, "imagePullPolicy",
					    "IfNotPresent", "args", pod->arguments),
				  pod->container);
	json_t *spec = merge(base_spec,
			     json_pack("{ss s[o] sO* sI}", "nodeName", pod->node, "containers", container,
				       "imagePullSecrets", pod->pull_secrets, "activeDeadlineSeconds",
				       (json_int_t)options->timeout_ms / MS_PER_SECOND + 1),
			     pod->spec);

	/* A mesh's sidecar would answer every connection itself, and never end. */
	return json_pack("{ss ss s{ss s{ss ss ss ss ss} s{ss} s[O*]} so}", "apiVersion", "v1", "kind", "Pod",
			 "metadata", "name", pod->name, "labels", APP_NAME_LABEL, "podfence",
			 APP_COMPONENT_LABEL, options->component, RUN_LABEL, options->run_id,
			 "sidecar.istio.io/inject", "false", "istio.io/dataplane-mode", "none", "annotations",
			 "linkerd.io/inject", "disabled", "ownerReferences", pod->owner, "spec", spec);
}

static void describe(const json_t *cause, char text[PROBLEM_SIZE])
{
	const char *message = JSON_TEXT(cause, "message");

	snprintf(text, PROBLEM_SIZE, "%s%s%s", JSON_TEXT(cause, "reason") ?: "Failed", message ? ": " : "",
		 message ?: "");
}

bool errand_pod_has_ended(const json_t *pod, char text[PROBLEM_SIZE], struct errand_outcome *outcome)
{
	const json_t *container = json_find(JSON_AT(pod, "status", "containerStatuses"), "name", "podfence");
	const json_t *state = JSON_AT(container, "state"), *ended = JSON_AT(state, "terminated"),
		     *waiting = JSON_AT(state, "waiting");

	*outcome = (struct errand_outcome){.failure = text, .message = ""};
	if (IS_ONE_OF(JSON_TEXT(ended, "reason"), "Completed", "Error")) {
		*outcome = (struct errand_outcome){
			.exit_code = (int)json_integer_value(JSON_AT(ended, "exitCode")),
			.message = JSON_TEXT_OR_EMPTY(ended, "message")};
		return true;
	}
	if (ended || text_equal(JSON_TEXT(pod, "status", "phase"), "Failed")) {
		describe(JSON_TEXT(pod, "status", "reason") || !ended ? JSON_AT(pod, "status") : ended, text);
		return true;
	}
	if (waiting)
		describe(waiting, text);
	else
		text_copy(text, PROBLEM_SIZE, state ? "still running" : "the kubelet has not taken it");
	return IS_ONE_OF(JSON_TEXT(waiting, "reason"), "ErrImagePull", "ImagePullBackOff",
			 "ErrImageNeverPull", "InvalidImageName");
}
