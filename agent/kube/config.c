#include "kube/config.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "kube/config_entries.h"

static const char *unless_empty(const char *text)
{
	return text && *text ? text : NULL;
}

static int add_if_present(struct kubeconfig_files *files, const char *path)
{
	const int result = kubeconfig_files_add(files, path);

	return result == -ENOENT ? 0 : result;
}

static int read_files(const struct kube_config_options *options, struct kubeconfig_files *files)
{
	const char *list = unless_empty(getenv("KUBECONFIG")), *home = getenv("HOME");

	if (unless_empty(options->path))
		return kubeconfig_files_add(files, options->path);
	if (!list && (options->ignore_home || !home))
		return 0;

	CLEANUP(free) char *paths = list ? strdup(list) : text_format("%s/.kube/config", home);

	if (!paths)
		return error_no_memory();
	for (char *rest = paths; rest;)
		TRY(add_if_present(files, strsep(&rest, list ? ":" : "")));
	return 0;
}

/* Follows a field that names a cluster, a context or a user. */
static int follow(const struct kubeconfig_files *files, const struct kubeconfig_section *from,
		  const char *key, const char *kind, struct kubeconfig_section *to)
{
	json_t *name = NULL;

	TRY(kubeconfig_typed(from, key, JSON_STRING, &name));
	if (name && !TRY(kubeconfig_files_find(files, kind, json_string_value(name), to)))
		return kubeconfig_error(from, key, "no %s is named \"%s\"", kind, json_string_value(name));
	return 0;
}

/* Leaves `config->context` NULL when nothing chooses one. */
static int choose_context(const struct kubeconfig_files *files, const char *name, struct kube_config *config,
			  struct kubeconfig_section *context)
{
	if (name) {
		if (!TRY(kubeconfig_files_find(files, "context", name, context)))
			return error_set(-EINVAL, "the kubeconfig has no context named \"%s\"", name);
		return (config->context = strdup(name)) ? 0 : error_no_memory();
	}
	LIST_EACH (file, files) {
		const struct kubeconfig_section top = {file, file->document};

		TRY(kubeconfig_text(&top, "current-context", &config->context));
		if (config->context)
			return follow(files, &top, "current-context", "context", context);
	}
	return 0;
}

static int read_context(const struct kubeconfig_files *files, const struct kubeconfig_section *context,
			struct kube_config *config)
{
	struct kubeconfig_section cluster = {0}, user = {0};

	TRY(follow(files, context, "cluster", "cluster", &cluster));
	if (!cluster.file)
		return kubeconfig_error(context, "cluster", "the context \"%s\" names no cluster",
					config->context);
	TRY(follow(files, context, "user", "user", &user));
	TRY(kubeconfig_text(context, "namespace", &config->namespace));
	return kubeconfig_read_entries(&cluster, &user, config);
}

/* Returns 1, or 0 outside a pod that has a token. */
static int read_service_account(const struct kube_config_options *options, struct kube_config *config)
{
	const char *directory =
		options->service_account_directory ?: "/var/run/secrets/kubernetes.io/serviceaccount";
	const char *host = unless_empty(getenv("KUBERNETES_SERVICE_HOST"));
	const char *port = unless_empty(getenv("KUBERNETES_SERVICE_PORT"));
	CLEANUP(free) char *namespace_file = text_format("%s/namespace", directory);

	if (!host || !port)
		return 0;
	config->server = text_format(strchr(host, ':') && *host != '[' ? "https://[%s]:%s" : "https://%s:%s",
				     host, port);
	config->token_file = text_format("%s/token", directory);
	config->authority.file = text_format("%s/ca.crt", directory);
	if (!namespace_file || !config->server || !config->token_file || !config->authority.file)
		return error_no_memory();
	if (access(config->token_file, F_OK) < 0)
		return 0;

	const int result = file_read_value(namespace_file, &config->namespace);

	return result < 0 && result != -ENOENT ? result : 1;
}

static int read_config(const struct kube_config_options *options, struct kube_config *config)
{
	CLEANUP_DONE(kubeconfig_files_done) struct kubeconfig_files files = {0};
	struct kubeconfig_section context = {0};

	TRY(read_files(options, &files));
	TRY(choose_context(&files, unless_empty(options->context), config, &context));
	if (config->context)
		return read_context(&files, &context, config);
	if (!unless_empty(options->path) && TRY(read_service_account(options, config)))
		return 0;
	if (files.count > 0)
		return error_set(-EINVAL, "%s: sets no current-context", files.items[0].path);
	return error_set(-ENODEV,
			 "found no kubeconfig and no service account: give --kubeconfig or set $KUBECONFIG");
}

int kube_config_load(const struct kube_config_options *options, struct kube_config **result)
{
	CLEANUP(kube_config_free) struct kube_config *config = calloc(1, sizeof(*config));

	if (!config)
		return error_no_memory();
	TRY(read_config(options, config));
	if (unless_empty(options->namespace) || !config->namespace)
		free(TAKE_AND_SET(config->namespace, strdup(unless_empty(options->namespace) ?: "default")));
	if (!config->namespace)
		return error_no_memory();
	*result = TAKE(config);
	return 0;
}

void kube_config_free(struct kube_config *config)
{
	if (!config)
		return;

	char *const texts[] = {
		config->server,
		config->context,
		config->namespace,
		config->tls_server_name,
		config->proxy_url,
		config->authority.file,
		config->authority.text,
		config->certificate.file,
		config->certificate.text,
		config->key.file,
		config->key.text,
		config->token,
		config->token_file,
		config->plugin.api_version,
		config->plugin.install_hint,
	};

	EACH (text, texts)
		free(*text);
	strings_done(&config->impersonation);
	strings_done(&config->plugin.arguments);
	strings_done(&config->plugin.environment);
	json_decref(config->plugin.cluster);
	free(config);
}
