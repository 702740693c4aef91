#include "kube/config_entries.h"

#include <string.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"

enum { AUTHORITY_SIZE_LIMIT = 4 << 20 };

static int check_readable(const struct kubeconfig_section *section, const char *key, const char *path)
{
	if (path && access(path, R_OK) < 0)
		return kubeconfig_error(section, key, "%s: %s: %s", key, path, strerror(errno));
	return 0;
}

/* Reads the field `key`, which names a file, or `key`-data. */
static int read_pem(const struct kubeconfig_section *section, const char *key, struct kube_pem *pem)
{
	char data_key[32];
	CLEANUP(free) char *encoded = NULL;

	snprintf(data_key, sizeof(data_key), "%s-data", key);
	TRY(kubeconfig_path(section, key, &pem->file));
	TRY(kubeconfig_text(section, data_key, &encoded));
	if (!encoded)
		return check_readable(section, key, pem->file);
	if (pem->file)
		return kubeconfig_error(section, key, "both %s and %s are set", key, data_key);
	if (base64_decode(encoded, &pem->text) < 0)
		return kubeconfig_error(section, data_key, "%s is not base64", data_key);
	if (!strstr(pem->text, "-----BEGIN "))
		return kubeconfig_error(section, data_key, "%s does not hold PEM", data_key);
	return 0;
}

static bool has_pem(const struct kube_pem *pem)
{
	return pem->file || pem->text;
}

static int read_server(const struct kubeconfig_section *cluster, const struct kubeconfig_section *user,
		       struct kube_config *config)
{
	CLEANUP(free) char *server = NULL;

	TRY(kubeconfig_text(cluster, "server", &server));
	if (!server)
		return kubeconfig_error(cluster, "server", "the cluster has no server");
	for (size_t length = strlen(server); length > 0 && server[length - 1] == '/';)
		server[--length] = '\0';

	const bool tls = has_pem(&config->authority) || config->insecure ||
			 kubeconfig_field(user, "client-certificate") ||
			 kubeconfig_field(user, "client-certificate-data");

	config->server = text_format("%s%s",
				     strstr(server, "://") ? ""
				     : tls                 ? "https://"
							   : "http://",
				     server);
	if (!config->server)
		return error_no_memory();
	if (!text_after(config->server, "https://") && !text_after(config->server, "http://"))
		return kubeconfig_error(cluster, "server", "server must be an https or http URL");
	return 0;
}

static int read_cluster(const struct kubeconfig_section *cluster, struct kube_config *config)
{
	TRY(read_pem(cluster, "certificate-authority", &config->authority));
	TRY(kubeconfig_flag(cluster, "insecure-skip-tls-verify", &config->insecure));
	TRY(kubeconfig_flag(cluster, "disable-compression", &config->disable_compression));
	TRY(kubeconfig_text(cluster, "tls-server-name", &config->tls_server_name));
	TRY(kubeconfig_text(cluster, "proxy-url", &config->proxy_url));
	if (config->insecure && has_pem(&config->authority))
		return kubeconfig_error(cluster, "insecure-skip-tls-verify",
					"insecure-skip-tls-verify cannot go with a certificate authority");

	const char *proxy = config->proxy_url;

	if (proxy && !text_after(proxy, "http://") && !text_after(proxy, "https://") &&
	    !text_after(proxy, "socks5://"))
		return kubeconfig_error(cluster, "proxy-url",
					"proxy-url must be an http, https or socks5 URL");
	return 0;
}

/* The Cluster object of the ExecCredential API. */
static int describe_cluster(const struct kubeconfig_section *cluster, struct kube_config *config)
{
	CLEANUP(free) char *file_text = NULL;
	CLEANUP(free) char *encoded = NULL;
	const json_t *extension = json_find(kubeconfig_field(cluster, "extensions"), "name",
					    "client.authentication.k8s.io/exec");

	if (config->authority.file)
		TRY(file_read(config->authority.file, AUTHORITY_SIZE_LIMIT, &file_text, NULL));
	if (has_pem(&config->authority))
		TRY(base64_encode(file_text ?: config->authority.text, &encoded));
	config->plugin.cluster = json_pack(
		"{s:s, s:s*, s:s*, s:s*, s:o*, s:o*, s:O?}", "server", config->server, "tls-server-name",
		config->tls_server_name, "certificate-authority-data", encoded, "proxy-url",
		config->proxy_url, "insecure-skip-tls-verify", config->insecure ? json_true() : NULL,
		"disable-compression", config->disable_compression ? json_true() : NULL, "config",
		JSON_AT(extension, "extension"));
	return config->plugin.cluster ? 0 : error_no_memory();
}

static int read_plugin_environment(const struct kubeconfig_section *exec, struct strings *environment)
{
	json_t *variables = NULL, *variable;
	size_t index;

	TRY(kubeconfig_typed(exec, "env", JSON_ARRAY, &variables));
	json_array_foreach (variables, index, variable) {
		const char *name = JSON_TEXT_OR_EMPTY(variable, "name");
		json_t *value = NULL;

		if (!*name)
			return kubeconfig_error(exec, "env", "item %zu of env has no name", index + 1);
		TRY(kubeconfig_typed(&(struct kubeconfig_section){exec->file, variable}, "value", JSON_STRING,
				     &value));

		CLEANUP(free) char *setting = text_format("%s=%s", name, json_string_value(value) ?: "");

		TRY(setting ? strings_add(environment, setting) : error_no_memory());
	}
	return 0;
}

static int read_plugin_protocol(const struct kubeconfig_section *exec, struct kube_plugin_config *plugin)
{
	static const char *const modes[] = {[KUBE_INTERACT_IF_AVAILABLE] = "IfAvailable",
					    [KUBE_INTERACT_NEVER] = "Never",
					    [KUBE_INTERACT_ALWAYS] = "Always"};
	CLEANUP(free) char *mode = NULL;

	TRY(kubeconfig_text(exec, "apiVersion", &plugin->api_version));
	if (!text_equal(plugin->api_version, "client.authentication.k8s.io/v1") &&
	    !text_equal(plugin->api_version, "client.authentication.k8s.io/v1beta1"))
		return kubeconfig_error(
			exec, "apiVersion",
			"exec apiVersion \"%s\" is not supported: use client.authentication.k8s.io/v1 or v1beta1",
			plugin->api_version ?: "");
	TRY(kubeconfig_text(exec, "interactiveMode", &mode));
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (text_equal(modes[i], mode ?: modes[KUBE_INTERACT_IF_AVAILABLE])) {
			plugin->interaction = (enum kube_interaction)i;
			return 0;
		}
	}
	return kubeconfig_error(exec, "interactiveMode",
				"interactiveMode must be Never, IfAvailable or Always");
}

static int read_plugin(const struct kubeconfig_section *cluster, const struct kubeconfig_section *exec,
		       struct kube_config *config)
{
	struct kube_plugin_config *plugin = &config->plugin;
	CLEANUP(free) char *command = NULL;
	bool wants_cluster = false;

	/* A bare name is looked up in $PATH. */
	TRY((strchr(JSON_TEXT_OR_EMPTY(exec->fields, "command"), '/') ? kubeconfig_path : kubeconfig_text)(
		exec, "command", &command));
	if (!command)
		return kubeconfig_error(exec, "command", "exec has no command");
	TRY(strings_add(&plugin->arguments, command));
	TRY(kubeconfig_texts(exec, "args", "", &plugin->arguments));
	TRY(read_plugin_environment(exec, &plugin->environment));
	TRY(read_plugin_protocol(exec, plugin));
	TRY(kubeconfig_text(exec, "installHint", &plugin->install_hint));
	TRY(kubeconfig_flag(exec, "provideClusterInfo", &wants_cluster));
	return wants_cluster ? describe_cluster(cluster, config) : 0;
}

static int read_impersonation(const struct kubeconfig_section *user, struct strings *headers)
{
	static const struct {
		const char *key, *header;
	} fields[] = {{"as", "Impersonate-User"}, {"as-uid", "Impersonate-Uid"}};

	EACH (field, fields) {
		json_t *value = NULL;

		TRY(kubeconfig_typed(user, field->key, JSON_STRING, &value));
		if (!value)
			continue;

		CLEANUP(free) char *line = text_format("%s: %s", field->header, json_string_value(value));

		TRY(line ? strings_add(headers, line) : error_no_memory());
	}
	return kubeconfig_texts(user, "as-groups", "Impersonate-Group: ", headers);
}

static int refuse_other_forms(const struct kubeconfig_section *user)
{
	static const struct {
		const char *key, *cure;
	} refused[] = {
		{"auth-provider", "use an exec plugin, such as kubelogin or gke-gcloud-auth-plugin"},
		{"username",
		 "the API server takes no passwords; use a token, a certificate or an exec plugin"},
		{"password",
		 "the API server takes no passwords; use a token, a certificate or an exec plugin"},
		{"as-user-extra", "impersonate by as, as-uid and as-groups alone"},
	};

	EACH (form, refused)
		if (kubeconfig_field(user, form->key))
			return kubeconfig_error(user, form->key, "%s is not supported: %s", form->key,
						form->cure);
	return 0;
}

/* With no form that we know, a field that we do not know is most likely the credential. */
static int refuse_unknown_fields(const struct kubeconfig_section *user)
{
	const char *key;
	json_t *value;

	json_object_foreach (user->fields, key, value)
		if (kubeconfig_field(user, key) && !text_equal(key, "extensions") && !text_equal(key, "as") &&
		    !text_after(key, "as-"))
			return kubeconfig_error(user, key, "%s is not a known way to sign in", key);
	return 0;
}

static int read_user(const struct kubeconfig_section *cluster, const struct kubeconfig_section *user,
		     struct kube_config *config)
{
	struct kubeconfig_section exec = {.file = user->file};

	TRY(refuse_other_forms(user));
	TRY(read_pem(user, "client-certificate", &config->certificate));
	TRY(read_pem(user, "client-key", &config->key));
	if (has_pem(&config->certificate) && !has_pem(&config->key))
		return kubeconfig_error(user, "client-key",
					"the client certificate has no client-key or client-key-data");
	TRY(kubeconfig_text(user, "token", &config->token));
	TRY(kubeconfig_path(user, "tokenFile", &config->token_file));
	if (!config->token)
		TRY(check_readable(user, "tokenFile", config->token_file));
	TRY(kubeconfig_typed(user, "exec", JSON_OBJECT, &exec.fields));
	if (config->token || config->token_file || has_pem(&config->certificate))
		return 0;
	return exec.fields ? read_plugin(cluster, &exec, config) : refuse_unknown_fields(user);
}

int kubeconfig_read_entries(const struct kubeconfig_section *cluster, const struct kubeconfig_section *user,
			    struct kube_config *config)
{
	TRY(read_cluster(cluster, config));
	TRY(read_server(cluster, user, config));
	TRY(read_impersonation(user, &config->impersonation));
	/* Like kubectl, send no credential in the clear. */
	return text_after(config->server, "https://") ? read_user(cluster, user, config) : 0;
}
