#include "kube/endpoint.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/text.h"

enum { KEEPALIVE_IDLE_SECONDS = 15, KEEPALIVE_INTERVAL_SECONDS = 5, CONNECT_SECONDS = 10 };

DEFINE_CLEANUP(CURLU, curl_url_cleanup)
DEFINE_CLEANUP(char, curl_free)

static bool is_loopback(const char *host)
{
	struct in_addr address;

	return text_equal(host, "localhost") || text_equal(host, "[::1]") ||
	       (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

/* libcurl checks the certificate against the URL's host, so the name goes there. */
static int use_server_name(struct kube_endpoint *endpoint, CURLU *url, const char *host)
{
	const char *name = endpoint->config->tls_server_name;
	CLEANUP(free) char *bracketed = text_format(strchr(name, ':') ? "[%s]" : "%s", name);
	CLEANUP(free) char *route = text_format("::%s:", host);
	CLEANUP(curl_free) char *port = NULL;

	curl_url_get(url, CURLUPART_PORT, &port, 0);
	endpoint->host_header = text_format("Host: %s%s%s", host, port ? ":" : "", port ?: "");
	if (!bracketed || !route || !endpoint->host_header ||
	    !(endpoint->connect_to = curl_slist_append(NULL, route)))
		return error_no_memory();
	if (curl_url_set(url, CURLUPART_HOST, bracketed, 0))
		return error_set(-EINVAL, "tls-server-name \"%s\" is not a host name", name);
	return 0;
}

int kube_endpoint_init(struct kube_endpoint *endpoint, const struct kube_config *config)
{
	CLEANUP(curl_url_cleanup) CURLU *url = curl_url();
	CLEANUP(curl_free) char *host = NULL;
	CLEANUP(curl_free) char *text = NULL;

	endpoint->config = config;
	if (!url || curl_url_set(url, CURLUPART_URL, config->server, 0) ||
	    curl_url_get(url, CURLUPART_HOST, &host, 0))
		return error_set(-EINVAL, "the server \"%s\" is not a URL", config->server);
	endpoint->loopback = is_loopback(host);
	if (config->tls_server_name)
		TRY(use_server_name(endpoint, url, host));
	if (curl_url_get(url, CURLUPART_URL, &text, 0) ||
	    !(endpoint->url = strndup(text, strlen(text) - text_ends_with(text, "/"))))
		return error_no_memory();
	if (config->proxy_url) {
		/* Go leaves names to a SOCKS proxy, which libcurl spells with an h. */
		const char *socks = text_after(config->proxy_url, "socks5:");

		endpoint->proxy = socks ? text_format("socks5h:%s", socks) : strdup(config->proxy_url);
		if (!endpoint->proxy)
			return error_no_memory();
	}
	return 0;
}

void kube_endpoint_done(struct kube_endpoint *endpoint)
{
	free(endpoint->url);
	free(endpoint->proxy);
	free(endpoint->host_header);
	curl_slist_free_all(endpoint->connect_to);
	*endpoint = (struct kube_endpoint){0};
}

int kube_add_header(struct curl_slist **headers, const char *start, const char *rest)
{
	CLEANUP(free) char *line = text_format("%s%s", start, rest);

	if (line && strpbrk(line, "\r\n"))
		return error_set(-EINVAL, "a request header has a line break in it");

	struct curl_slist *longer = line ? curl_slist_append(*headers, line) : NULL;

	if (!longer)
		return error_no_memory();
	*headers = longer;
	return 0;
}

static int make_headers(const struct kube_endpoint *endpoint, const struct kube_request *request,
			struct curl_slist **headers)
{
	TRY(kube_add_header(headers, "Accept: ", request->accept ?: "application/json"));
	TRY(kube_add_header(headers, "Expect:", ""));
	TRY(kube_add_header(headers, "Content-Type:",
			    request->json || request->body ? request->content_type ?: "application/json"
							   : ""));
	if (endpoint->host_header)
		TRY(kube_add_header(headers, endpoint->host_header, ""));
	LIST_EACH (line, &endpoint->config->impersonation)
		TRY(kube_add_header(headers, *line, ""));
	for (const char *const *line = request->headers; line && *line; line++)
		TRY(kube_add_header(headers, *line, ""));
	return 0;
}

static int set_body(CURL *easy, const struct kube_request *request)
{
	CLEANUP(free) char *text = request->json ? json_dumps(request->json, JSON_COMPACT) : NULL;

	if (!request->json && !request->body)
		return 0;
	if ((request->json && !text) ||
	    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
			     (curl_off_t)(text ? strlen(text) : request->body_size)) ||
	    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, text ?: request->body))
		return error_no_memory();
	return 0;
}

int kube_endpoint_apply(const struct kube_endpoint *endpoint, const struct kube_request *request, CURL *easy,
			struct curl_slist **headers)
{
	const struct kube_config *config = endpoint->config;
	CLEANUP(free) char *url = text_format("%s%s", endpoint->url, request->path);
	const struct {
		CURLoption option;
		long value;
	} numbers[] = {
		/* A request that times out takes its connection with it. Under HTTP/2 a dead one would be
		   reused. */
		{CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1},
		{CURLOPT_SSLVERSION, CURL_SSLVERSION_TLSv1_2},
		{CURLOPT_SSL_VERIFYPEER, !config->insecure},
		{CURLOPT_SSL_VERIFYHOST, config->insecure ? 0 : 2},
		/* A resumed session would carry the certificate from before a rotation. */
		{CURLOPT_SSL_SESSIONID_CACHE, 0},
		{CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS},
		{CURLOPT_TCP_KEEPALIVE, 1},
		{CURLOPT_TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS},
		{CURLOPT_TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS},
		{CURLOPT_SUPPRESS_CONNECT_HEADERS, 1},
		{CURLOPT_PATH_AS_IS, 1},
#if CURL_AT_LEAST_VERSION(7, 87, 0)
		/* Or giving up on a request would wait for its name lookup. */
		{CURLOPT_QUICK_EXIT, 1},
#endif
	};
	const struct {
		CURLoption option;
		const char *value;
	} texts[] = {
		{CURLOPT_URL, url},
		{CURLOPT_CUSTOMREQUEST, request->method},
		{CURLOPT_USERAGENT, "podfence/" PODFENCE_VERSION},
		{CURLOPT_ACCEPT_ENCODING,
		 request->compress && !endpoint->loopback && !config->disable_compression ? "gzip" : NULL},
		{CURLOPT_PROXY, endpoint->proxy},
		/* As in Go: proxy-url beats $NO_PROXY, and $HTTPS_PROXY is not for loopback. */
		{CURLOPT_NOPROXY, endpoint->proxy      ? ""
				  : endpoint->loopback ? "*"
						       : NULL},
	};

	if (!url)
		return error_no_memory();
	TRY(make_headers(endpoint, request, headers));
	TRY(set_body(easy, request));

	CURLcode code = curl_easy_setopt(easy, CURLOPT_HTTPHEADER, *headers)
				?: curl_easy_setopt(easy, CURLOPT_CONNECT_TO, endpoint->connect_to);

	/* The system's authorities would be trusted beside the cluster's own, and take 7 MiB. */
	if (config->authority.file || config->authority.text || config->insecure)
		code = code ?: curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	EACH (number, numbers)
		code = code ?: curl_easy_setopt(easy, number->option, number->value);
	EACH (text, texts)
		code = code ?: curl_easy_setopt(easy, text->option, text->value);
	return code ? error_set(-EINVAL, "libcurl: %s", curl_easy_strerror(code)) : 0;
}
