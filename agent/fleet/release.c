#include "fleet/release.h"

#include <string.h>

#include "base/base64.h"
#include "base/text.h"
#include "fleet/api.h"
#include "model/object_name.h"

enum { DEFAULT_PORT = 9754 };

/* Not by a search for the DaemonSet: a tenant can make one, and its image would be run with our rights. */
int release_find_namespace(struct kube_client *client, const char *given, char namespace[NAMESPACE_SIZE])
{
	CLEANUP(json_decref) json_t *binding = NULL;

	if (!given) {
		const int status = kube_get(
			client, "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/podfence", &binding);

		if (status != -ENOENT && status != -EACCES)
			TRY(status);
		given = JSON_TEXT(json_array_get(JSON_AT(binding, "subjects"), 0), "namespace")
				?: "kube-system";
	}
	if (!object_name_is_valid(given) || strlen(given) >= NAMESPACE_SIZE)
		return error_set(-EINVAL, "\"%s\" is not a namespace's name", given);
	text_copy(namespace, NAMESPACE_SIZE, given);
	return 0;
}

static long find_port(const json_t *container)
{
	const json_t *argument;
	size_t index;

	json_array_foreach (JSON_AT(container, "args"), index, argument) {
		const char *address = text_after(json_string_value(argument) ?: "", "--metrics-addr=");

		if (address && strrchr(address, ':'))
			return strtol(strrchr(address, ':') + 1, NULL, 10);
	}
	return DEFAULT_PORT;
}

static int read_token(struct kube_client *client, struct release *release)
{
	const char *name = JSON_TEXT(json_find(JSON_AT(release->spec, "volumes"), "name", "metrics-token"),
				     "secret", "secretName");
	CLEANUP(json_decref) json_t *secret = NULL;
	CLEANUP(free) char *token = NULL;

	if (!name)
		return 0;
	TRY_WITH(api_get(client, &secret, "/api/v1/namespaces/%s/secrets/%s", release->namespace, name),
		 "cannot read the agents' token");
	if (base64_decode(JSON_TEXT_OR_EMPTY(secret, "data", "token"), &token) < 0 || !*token)
		return error_set(-EINVAL, "the Secret %s/%s has no token", release->namespace, name);
	/* A token that came from a file often ends in a newline. */
	release->token_header = text_format("X-Podfence-Token: %.*s", (int)strcspn(token, "\r\n"), token);
	return release->token_header ? 0 : error_no_memory();
}

static int read_policy(struct kube_client *client, struct release *release)
{
	const char *name = JSON_TEXT(json_find(JSON_AT(release->spec, "volumes"), "name", "policy"),
				     "configMap", "name");
	CLEANUP(json_decref) json_t *map = NULL;

	if (name)
		TRY_WITH(api_get(client, &map, "/api/v1/namespaces/%s/configmaps/%s", release->namespace,
				 name),
			 "cannot read the policy");

	const char *text = JSON_TEXT_OR_EMPTY(map, "data", "policy.yaml");

	return TRY_WITH(policy_parse("policy.yaml", text, strlen(text), &release->policy),
			"the agents refuse the ConfigMap %s/%s, and keep their last good policy",
			release->namespace, name ?: "");
}

int release_read(struct kube_client *client, const char *given_namespace, struct release *release)
{
	TRY(release_find_namespace(client, given_namespace, release->namespace));

	const int status = api_get(client, &release->daemonset,
				   "/apis/apps/v1/namespaces/%s/daemonsets/podfence", release->namespace);

	if (status == -ENOENT)
		return error_set(-ESRCH, "podfence is not installed: namespace %s has no DaemonSet podfence",
				 release->namespace);
	TRY(status);
	release->spec = JSON_AT(release->daemonset, "spec", "template", "spec");
	release->container = json_find(JSON_AT(release->spec, "containers"), "name", "agent");
	if (!JSON_TEXT(release->container, "image"))
		return error_set(-EINVAL, "the DaemonSet %s/podfence has no container named agent",
				 release->namespace);
	release->port = find_port(release->container);
	TRY(read_token(client, release));
	return read_policy(client, release);
}

void release_done(struct release *release)
{
	json_decref(TAKE(release->daemonset));
	free(TAKE(release->token_header));
	policy_free(TAKE(release->policy));
}
