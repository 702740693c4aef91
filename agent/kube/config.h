/* Where the API server is and who we are to it: from kubeconfig files as kubectl reads them, or from the
 * pod's service account. docs/kubeconfig.md has the rules. */
#pragma once

#include <stdbool.h>

#include "base/json.h"
#include "base/list.h"

struct kube_config_options {
	/* NULL means $KUBECONFIG, then ~/.kube/config, then the pod's service account. */
	const char *path;
	/* These override the files when they are not NULL. */
	const char *context, *namespace;
	/* For daemons, which must not act as whoever last used kubectl on their machine. */
	bool ignore_home;
	/* NULL means where the kubelet mounts it. */
	const char *service_account_directory;
};

/* PEM in a file or inline; at most one of the two is set. */
struct kube_pem {
	char *file, *text;
};

enum kube_interaction { KUBE_INTERACT_IF_AVAILABLE, KUBE_INTERACT_NEVER, KUBE_INTERACT_ALWAYS };

/* A credential plugin. `arguments` starts with the command, and is empty when there is no plugin. */
struct kube_plugin_config {
	struct strings arguments, environment;
	char *api_version, *install_hint;
	enum kube_interaction interaction;
	/* What to tell the plugin of the cluster; NULL unless it asks. */
	json_t *cluster;
};

/* Text that is not set is NULL. */
struct kube_config {
	/* A URL with a scheme, and no slash at the end. */
	char *server;
	/* `context` is NULL in a pod. `namespace` is always set, to "default" if nothing names one. */
	char *context, *namespace;
	char *tls_server_name, *proxy_url;
	bool insecure, disable_compression;
	struct kube_pem authority, certificate, key;
	char *token, *token_file;
	/* Whole header lines. */
	struct strings impersonation;
	struct kube_plugin_config plugin;
};

/* -ENODEV when there is neither a kubeconfig nor a service account. */
int kube_config_load(const struct kube_config_options *options, struct kube_config **config);
void kube_config_free(struct kube_config *config);
DEFINE_CLEANUP(struct kube_config, kube_config_free)
