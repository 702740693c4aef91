#include "fleet/stage.h"

#include "base/clock.h"
#include "base/text.h"
#include "fleet/api.h"
#include "kube/list.h"
#include "model/object_name.h"
#include "model/verify_names.h"

enum { ACCOUNT_POLL_MS = 100, ACCOUNT_PATIENCE_MS = 60000, ABANDONED_AFTER_MS = 12 * 3600 * MS_PER_SECOND };

static enum verdict verdict_in(const struct policy *policy, const char *namespace)
{
	return policy_decide(policy, &(struct policy_subject){namespace, VERIFY_PREFIX "pod", "default"})
		.verdict;
}

/* Where no name is guarded, any will do: the probes then show the leak. */
static void name_namespace(struct stage *stage, const struct policy *policy)
{
	snprintf(stage->namespace, NAMESPACE_SIZE, VERIFY_OTHER_PREFIX "%s", stage->run_id);

	const enum verdict other = verdict_in(policy, stage->namespace);

	snprintf(stage->namespace, NAMESPACE_SIZE, VERIFY_PREFIX "%s", stage->run_id);
	if (other < verdict_in(policy, stage->namespace))
		snprintf(stage->namespace, NAMESPACE_SIZE, VERIFY_OTHER_PREFIX "%s", stage->run_id);
}

static const char *find_exempt_namespace(const struct release *release)
{
	const char *const usual[] = {release->namespace, "kube-system"};

	EACH (namespace, usual)
		if (verdict_in(release->policy, *namespace) == VERDICT_EXEMPT)
			return *namespace;
	LIST_EACH (rule, &release->policy->exempt)
		if (object_name_is_valid(rule->namespace) &&
		    verdict_in(release->policy, rule->namespace) == VERDICT_EXEMPT)
			return rule->namespace;
	return NULL;
}

int stage_plan(struct stage *stage, const struct release *release, const char *control_namespace)
{
	const char *control = control_namespace ?: find_exempt_namespace(release);

	if (control_namespace &&
	    (!object_name_is_valid(control) || verdict_in(release->policy, control) != VERDICT_EXEMPT))
		return error_set(-EINVAL, "--control-namespace: the policy exempts no namespace \"%s\"",
				 control);
	if (!control)
		return error_set(
			-EINVAL,
			"the policy exempts no namespace for the control pod: add {namespace: %s, pod: '" VERIFY_PREFIX
			"*'} to exempt, or name one with --control-namespace",
			release->namespace);
	errands_make_run_id(stage->run_id);
	name_namespace(stage, release->policy);
	TEXT_COPY(stage->control_namespace, control);
	return 0;
}

static int remove_abandoned(struct kube_client *client)
{
	CLEANUP(json_decref) json_t *namespaces = NULL;
	const json_t *namespace;
	size_t index;

	TRY(kube_list_all(
		client,
		&(struct kube_query){.path = "/api/v1/namespaces",
				     .label_selector = PODFENCE_SELECTOR "," APP_COMPONENT_LABEL "=verify"},
		&namespaces));
	json_array_foreach (namespaces, index, namespace) {
		const char *name = JSON_TEXT_OR_EMPTY(namespace, "metadata", "name");

		if (verify_owns_namespace(name) && !JSON_AT(namespace, "metadata", "deletionTimestamp") &&
		    JSON_TIME_MS(namespace, "metadata", "creationTimestamp") <
			    clock_wall_ms() - ABANDONED_AFTER_MS)
			TRY(api_delete(client, "/api/v1/namespaces/%s", name));
	}
	return 0;
}

static int create_namespace(struct stage *stage, struct kube_client *client)
{
	CLEANUP_DONE(kube_future_done) struct kube_future future = {0};
	CLEANUP(json_decref) json_t *created = NULL;
	/* No lower level admits a hostNetwork pod. */
	CLEANUP(json_decref)
	json_t *body = json_pack("{s{ss s{ss ss ss ss ss}}}", "metadata", "name", stage->namespace, "labels",
				 APP_NAME_LABEL, "podfence", APP_COMPONENT_LABEL, "verify",
				 "pod-security.kubernetes.io/enforce", "privileged",
				 "pod-security.kubernetes.io/audit", "privileged",
				 "pod-security.kubernetes.io/warn", "privileged");

	if (!body)
		return error_no_memory();
	TRY(kube_future_start(
		client, &future,
		&(struct kube_request){.method = "POST", .path = "/api/v1/namespaces", .json = body}));

	const int status = kube_future_wait(client, &future);

	/* After a signal, the deletion must not overtake it. */
	if (status == -EINTR)
		kube_future_wait(client, &future);
	stage->may_exist = future.response.status / 100 != 4;
	TRY(status);
	TRY(kube_response_json(&future.response, &created));
	stage->owner = json_pack("{ss ss ss ss}", "apiVersion", "v1", "kind", "Namespace", "name",
				 stage->namespace, "uid", JSON_TEXT_OR_EMPTY(created, "metadata", "uid"));
	return stage->owner ? 0 : error_no_memory();
}

static int copy_secret(struct stage *stage, struct kube_client *client, const char *from, const char *name)
{
	const char *const namespaces[] = {stage->namespace, stage->control_namespace};
	CLEANUP(json_decref) json_t *secret = NULL;
	CLEANUP(json_decref)
	json_t *copy =
		json_sprintf(VERIFY_PREFIX "%s-%zu", stage->run_id, json_array_size(stage->pull_secrets));

	TRY(api_get(client, &secret, "/api/v1/namespaces/%s/secrets/%s", from, name));
	EACH (namespace, namespaces)
		TRY(api_create(client,
			       json_pack("{s{sO s[O]} sO* sO*}", "metadata", "name", copy, "ownerReferences",
					 stage->owner, "type", JSON_AT(secret, "type"), "data",
					 JSON_AT(secret, "data")),
			       NULL, "/api/v1/namespaces/%s/secrets", *namespace));
	return json_array_append_new(stage->pull_secrets, json_pack("{sO}", "name", copy)) < 0
		       ? error_no_memory()
		       : 0;
}

static int copy_pull_secrets(struct stage *stage, struct kube_client *client, const struct release *release)
{
	const json_t *reference;
	size_t index;

	stage->pull_secrets = json_array();
	json_array_foreach (JSON_AT(release->spec, "imagePullSecrets"), index, reference) {
		const char *name = JSON_TEXT_OR_EMPTY(reference, "name");
		const int status = copy_secret(stage, client, release->namespace, name);

		/* The kubelet passes over a missing one too. */
		if (status != -ENOENT)
			TRY_WITH(status, "cannot copy the pull secret %s", name);
	}
	return 0;
}

/* The API server refuses pods until the namespace has its default service account. */
static int await_account(const struct stage *stage, struct kube_client *client)
{
	const int64_t deadline = clock_monotonic_ms() + ACCOUNT_PATIENCE_MS;

	for (;;) {
		const int status = api_get(client, NULL, "/api/v1/namespaces/%s/serviceaccounts/default",
					   stage->namespace);

		if (status != -ENOENT || clock_monotonic_ms() > deadline)
			return status;
		TRY(api_pause(client, ACCOUNT_POLL_MS));
	}
}

int stage_build(struct stage *stage, struct kube_client *client, const struct release *release)
{
	TRY(remove_abandoned(client));
	TRY_WITH(create_namespace(stage, client), "cannot create the namespace %s", stage->namespace);
	TRY(copy_pull_secrets(stage, client, release));
	return await_account(stage, client);
}

int stage_remove(struct stage *stage, struct kube_client *client)
{
	int status = TAKE_AND_SET(stage->may_exist, false) ? -EINTR : 0;

	/* The first signal may come only now, and it takes a second one to skip the clean-up. */
	for (int attempt = 0; attempt < 2 && status == -EINTR; attempt++)
		status = api_delete(client, "/api/v1/namespaces/%s", stage->namespace);
	return TRY_WITH(status, "cannot delete the namespace %s", stage->namespace);
}

void stage_done(struct stage *stage)
{
	json_decref(TAKE(stage->owner));
	json_decref(TAKE(stage->pull_secrets));
}
