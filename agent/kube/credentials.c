#include "kube/credentials.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "kube/pem.h"
#include "kube/plugin.h"

enum {
	/* A certificate is shown once for each connection, so an old connection would outlive a rotation. */
	CONNECTION_LIFE_SECONDS = 600,
};

static const struct kube_pem_options authority_options = {CURLOPT_CAINFO, CURLOPT_CAINFO_BLOB};
static const struct kube_pem_options certificate_options = {CURLOPT_SSLCERT, CURLOPT_SSLCERT_BLOB};
static const struct kube_pem_options key_options = {CURLOPT_SSLKEY, CURLOPT_SSLKEY_BLOB};

struct kube_credentials {
	const struct kube_config *config;
	struct kube_credentials_listener *listener;
	/* NULL unless given as text. */
	struct kube_pem *authority, *certificate, *key;
	/* The last one that a file or a plugin gave. */
	char *token;
	struct kube_plugin plugin;
	int generation;
	/* The plugin has answered, and no request has used that yet. */
	bool fresh;
	/* On the wall clock, as the plugin gives it; 0 when it has to run. */
	int64_t expires_ms;
	int64_t certified_ms;
};

static int hold_pem(struct kube_pem **pem, const char *text)
{
	if (text && *text)
		return kube_pem_set(pem, text);
	kube_pem_free(TAKE(*pem));
	return 0;
}

static int accept_plugin_status(struct kube_credentials *credentials, const json_t *status)
{
	const char *token = JSON_TEXT_OR_EMPTY(status, "token"),
		   *expiry = JSON_TEXT(status, "expirationTimestamp");
	int64_t expires_ms = INT64_MAX;

	if (expiry)
		TRY_WITH(clock_parse_time(expiry, &expires_ms),
			 "the credential plugin's expirationTimestamp");
	TRY(hold_pem(&credentials->certificate, JSON_TEXT(status, "clientCertificateData")));
	TRY(hold_pem(&credentials->key, JSON_TEXT(status, "clientKeyData")));
	free(TAKE(credentials->token));
	if (*token && !(credentials->token = strdup(token)))
		return error_no_memory();
	if (credentials->certificate)
		credentials->certified_ms = clock_monotonic_ms();
	credentials->expires_ms = expires_ms;
	credentials->generation++;
	return 0;
}

static void on_plugin_finished(struct kube_plugin *plugin, const json_t *status)
{
	struct kube_credentials *credentials = CONTAINER_OF(plugin, struct kube_credentials, plugin);
	const int result = status ? accept_plugin_status(credentials, status) : -EPERM;

	credentials->fresh = result >= 0;
	credentials->listener->refreshed(credentials->listener, result);
}

int kube_credentials_new(struct loop *loop, const struct kube_config *config,
			 struct kube_credentials_listener *listener, struct kube_credentials **result)
{
	struct kube_credentials *credentials = malloc(sizeof(*credentials));

	if (!credentials)
		return error_no_memory();
	*credentials = (struct kube_credentials){
		.config = config,
		.listener = listener,
		.plugin = {.finished = on_plugin_finished, .loop = loop, .config = &config->plugin},
	};
	if (hold_pem(&credentials->authority, config->authority.text) < 0 ||
	    hold_pem(&credentials->certificate, config->certificate.text) < 0 ||
	    hold_pem(&credentials->key, config->key.text) < 0) {
		kube_credentials_free(credentials);
		return -EIO;
	}
	*result = credentials;
	return 0;
}

void kube_credentials_free(struct kube_credentials *credentials)
{
	if (!credentials)
		return;
	kube_plugin_stop(&credentials->plugin);
	kube_pem_free(credentials->authority);
	kube_pem_free(credentials->certificate);
	kube_pem_free(credentials->key);
	free(credentials->token);
	free(credentials);
}

int kube_credentials_prepare(struct kube_credentials *credentials)
{
	/* A fresh answer gets its try even if our clock calls it expired, or the plugin would run for ever.
	 */
	if (credentials->config->plugin.arguments.count == 0 || credentials->fresh ||
	    clock_wall_ms() < credentials->expires_ms)
		return 1;
	return credentials->plugin.pid ? 0 : kube_plugin_start(&credentials->plugin);
}

/* While the file cannot be read, the last token serves. */
static int read_token(struct kube_credentials *credentials)
{
	CLEANUP(free) char *token = NULL;
	const char *path = credentials->config->token_file;
	int result = file_read_value(path, &token);

	if (result >= 0 && !*token)
		result = error_set(-EPERM, "%s: holds no token", path);
	if (result < 0)
		return credentials->token || credentials->config->token ? 0 : -EPERM;
	if (!text_equal(token, credentials->token)) {
		free(credentials->token);
		credentials->token = TAKE(token);
		credentials->generation++;
	}
	return 0;
}

static CURLcode set_pem(CURL *easy, struct kube_pem_options options, const struct kube_pem *pem,
			const char *file)
{
	if (pem)
		return kube_pem_apply(pem, easy, options);
	return file ? curl_easy_setopt(easy, options.path, file) : CURLE_OK;
}

int kube_credentials_apply(struct kube_credentials *credentials, CURL *easy)
{
	const struct kube_config *config = credentials->config;
	const int64_t certified_seconds = (clock_monotonic_ms() - credentials->certified_ms) / MS_PER_SECOND;
	const long life_seconds = credentials->certified_ms
					  ? (long)MIN(certified_seconds + 1, CONNECTION_LIFE_SECONDS)
					  : CONNECTION_LIFE_SECONDS;

	credentials->fresh = false;
	if (config->token_file)
		TRY(read_token(credentials));

	const char *token = credentials->token ?: config->token;

	if (token && strpbrk(token, "\r\n"))
		return error_set(-EPERM, "the token has a line break in it");

	const CURLcode code = set_pem(easy, authority_options, credentials->authority, config->authority.file) ?:
		set_pem(easy, certificate_options, credentials->certificate, config->certificate.file) ?:
		set_pem(easy, key_options, credentials->key, config->key.file);

	if (code)
		return error_set(-EINVAL, "libcurl cannot take a certificate: %s", curl_easy_strerror(code));
	if (curl_easy_setopt(easy, CURLOPT_MAXLIFETIME_CONN, life_seconds) ||
	    curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER) ||
	    curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, token))
		return error_no_memory();
	return credentials->generation;
}

bool kube_credentials_reject(struct kube_credentials *credentials, int generation)
{
	if (credentials->config->plugin.arguments.count > 0) {
		if (generation == credentials->generation)
			credentials->expires_ms = 0;
		return true;
	}
	return credentials->config->token_file && read_token(credentials) == 0 &&
	       generation != credentials->generation;
}
