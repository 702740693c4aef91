#include "rules/pod_powers.h"

#include <string.h>
#include <strings.h>

#include "base/list.h"
#include "base/text.h"
#include "base/words.h"
#include "rules/phrase.h"
#include "rules/pod_spec.h"

enum { MOUNT_SEARCH_LIMIT = 16 };

/* Runtimes take a capability in any case, and some with its prefix. Returns it as it is spelled. */
static const char *find_capability(const json_t *list, const char *wanted)
{
	const json_t *item;
	size_t index;

	json_array_foreach (list, index, item) {
		const char *name = json_string_value(item) ?: "";

		if (strcasecmp(strncasecmp(name, "CAP_", 4) == 0 ? name + 4 : name, wanted) == 0)
			return name;
	}
	return NULL;
}

/* containerd knows no prefix, so a drop that has one drops nothing. */
static bool drops(const json_t *capabilities, const char *wanted)
{
	const json_t *dropped = JSON_AT(capabilities, "drop"), *item;
	size_t index;

	json_array_foreach (dropped, index, item)
		if (strcasecmp(json_string_value(item) ?: "", wanted) == 0)
			return true;
	return false;
}

/* As containerd applies them: add ALL, drop ALL, each addition, each drop. */
static bool has_net_raw(const json_t *capabilities)
{
	return !drops(capabilities, "NET_RAW") &&
	       (find_capability(JSON_AT(capabilities, "add"), "NET_RAW") || !drops(capabilities, "ALL"));
}

static const char *find_node_capability(const json_t *spec, const json_t *capabilities)
{
	const json_t *added = JSON_AT(capabilities, "add");
	const char *found = find_capability(added, "ALL") ?: find_capability(added, "SYS_ADMIN") ?: find_capability(added, "SYS_MODULE");

	/* In a user namespace, a capability holds for that namespace alone. */
	if (json_is_false(JSON_AT(spec, "hostUsers")))
		return NULL;
	if (!found && json_is_true(JSON_AT(spec, "hostNetwork")))
		found = find_capability(added, "NET_ADMIN");
	if (!found && json_is_true(JSON_AT(spec, "hostPID")))
		found = find_capability(added, "SYS_PTRACE");
	return found;
}

/* Whether `path` is `directory` or below it. Both are absolute; `directory` may have "//" and "/./" in it.
 */
static bool is_within(const char *path, const char *directory)
{
	for (;;) {
		while (*directory == '/' || text_equal(directory, ".") || text_after(directory, "./"))
			directory++;
		path += strspn(path, "/");

		const size_t length = strcspn(directory, "/");

		if (length == 0)
			return true;
		if (strcspn(path, "/") != length || strncmp(path, directory, length) != 0)
			return false;
		directory += length;
		path += length;
	}
}

static bool controls_node(const char *host_path, bool read_only)
{
	static const struct {
		const char *path;
		/* A read-only mount does not stop connect(). */
		bool is_socket;
	} controls[] = {
		{"/run/containerd/containerd.sock", true},
		{"/run/k3s/containerd/containerd.sock", true},
		{"/run/crio/crio.sock", true},
		{"/run/docker.sock", true},
		{"/run/cri-dockerd.sock", true},
		{"/etc/kubernetes/manifests", false},
		{"/etc/systemd/system", false},
		{"/var/lib/kubelet/pods", false},
		{"/sys/fs/bpf", false},
		{"/sys/fs/cgroup", false},
	};

	EACH (control, controls) {
		/* /var/run is a link to /run, which a mount of /var itself does not lead through. */
		const char *alias = control->is_socket && strstr(host_path, "/run")
					    ? PHRASE("/var%s", control->path)
					    : control->path;

		if ((control->is_socket || !read_only) &&
		    (is_within(control->path, host_path) || is_within(alias, host_path)))
			return true;
	}
	return false;
}

static bool is_mounted_to_control(const json_t *spec, const json_t *volume, const char *path)
{
	const json_t *container, *mount;
	size_t index;

	for (size_t i = 0; (container = pod_spec_container(spec, i)); i++) {
		const json_t *mounts = JSON_AT(container, "volumeMounts");

		json_array_foreach (mounts, index, mount)
			if (text_equal(JSON_TEXT(mount, "name"), JSON_TEXT(volume, "name")) &&
			    controls_node(path, json_is_true(JSON_AT(mount, "readOnly"))))
				return true;
	}
	return false;
}

/* A pod with very many such volumes is taken to use one, so that it cannot make the search quadratic. */
static const char *find_host_path(const json_t *spec)
{
	const json_t *volumes = JSON_AT(spec, "volumes"), *volume;
	size_t index, searches = 0;

	json_array_foreach (volumes, index, volume) {
		const char *path = JSON_TEXT_OR_EMPTY(volume, "hostPath", "path");

		if (*path == '/' && controls_node(path, false) &&
		    (++searches > MOUNT_SEARCH_LIMIT || is_mounted_to_control(spec, volume, path)))
			return path;
	}
	return NULL;
}

static const char *find_probe_host(const json_t *container)
{
	for (size_t i = 0; i < POD_HANDLER_COUNT; i++) {
		const char *host = pod_spec_handler_host(container, i);

		if (host && !IS_ONE_OF(host, "localhost", "127.0.0.1", "::1"))
			return host;
	}
	return NULL;
}

static const char *find_network(const json_t *annotations)
{
	static const char *const keys[] = {"k8s.v1.cni.cncf.io/networks", "v1.multus-cni.io/default-network",
					   "networking.gke.io/interfaces"};

	EACH (key, keys)
		if (!IS_ONE_OF(JSON_TEXT_OR_EMPTY(annotations, *key), "", "[]"))
			return *key;
	return NULL;
}

/* By the end of the image's repository, so that a mirror matches too. */
static enum relay find_relay(const json_t *container, bool is_alone)
{
	static const struct {
		const char *image;
		enum relay relay;
		/* Beside another container, it only serves that one. */
		bool is_sidecar;
	} relays[] = {
		{"/ingress-nginx/controller", RELAY_INGRESS, false},
		{"/ingress-nginx/controller-chroot", RELAY_INGRESS, false},
		{"/nginx-ingress-controller", RELAY_INGRESS, false},
		{"/nginx-ingress", RELAY_INGRESS, false},
		{"/traefik", RELAY_INGRESS, false},
		{"/mirrored-library-traefik", RELAY_INGRESS, false},
		{"/haproxy-ingress", RELAY_INGRESS, false},
		{"/kubernetes-ingress", RELAY_INGRESS, false},
		{"/kong", RELAY_INGRESS, false},
		{"/kong-gateway", RELAY_INGRESS, false},
		{"/apisix", RELAY_INGRESS, false},
		{"/emissary", RELAY_INGRESS, false},
		{"/skipper", RELAY_INGRESS, false},
		{"/envoy", RELAY_PROXY, false},
		{"/cilium-envoy", RELAY_PROXY, false},
		{"/ztunnel", RELAY_PROXY, false},
		{"/squid", RELAY_PROXY, false},
		{"/tinyproxy", RELAY_PROXY, false},
		{"/proxyv2", RELAY_PROXY, true},
		{"/external-secrets", RELAY_SECRETS_OPERATOR, false},
	};
	char repository[256];

	snprintf(repository, sizeof(repository), "/%s", JSON_TEXT_OR_EMPTY(container, "image"));
	repository[strcspn(repository, "@")] = '\0';

	char *name = strrchr(repository, '/');

	name[strcspn(name, ":")] = '\0';
	/* The secrets operator's image also runs its admission webhook and certificate controller. */
	if (IS_ONE_OF(json_string_value(json_array_get(JSON_AT(container, "args"), 0)), "webhook",
		      "certcontroller"))
		return RELAY_NONE;
	EACH (known, relays)
		if (text_ends_with(repository, known->image) && (is_alone || !known->is_sidecar))
			return known->relay;
	return RELAY_NONE;
}

struct pod_powers pod_powers_examine(const json_t *template)
{
	const json_t *spec = JSON_AT(template, "spec"), *container;
	const size_t regular = json_array_size(JSON_AT(spec, "containers"));
	struct pod_powers powers = {
		.host_network = json_is_true(JSON_AT(spec, "hostNetwork")),
		.privileged = json_is_true(JSON_AT(spec, "securityContext", "windowsOptions", "hostProcess")),
		.host_path = find_host_path(spec),
		.network = find_network(JSON_AT(template, "metadata", "annotations")),
	};

	for (size_t i = 0; (container = pod_spec_container(spec, i)); i++) {
		const json_t *context = JSON_AT(container, "securityContext");
		const json_t *capabilities = JSON_AT(context, "capabilities");

		powers.privileged |= json_is_true(JSON_AT(context, "privileged")) ||
				     json_is_true(JSON_AT(context, "windowsOptions", "hostProcess"));
		powers.net_raw |= powers.privileged || has_net_raw(capabilities);
		powers.capability = powers.capability ?: find_node_capability(spec, capabilities);
		powers.probe_host = powers.probe_host ?: find_probe_host(container);
		if (!powers.relay && i < regular)
			powers.relay = find_relay(container, regular == 1);
	}
	return powers;
}
