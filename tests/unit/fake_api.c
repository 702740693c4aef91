#include "fake_api.h"

#include <gnutls/x509.h>
#include <microhttpd.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/file.h"
#include "checks.h"
#include "kube/buffer.h"

/* The certificate is for this name alone, so every connection tests tls-server-name. */
#define SERVER_NAME "api.test"

struct exchange {
	struct fake_request request;
	struct MHD_Connection *connection;
	struct kube_buffer received, to_send;
	size_t sent;
	enum fake_ending ending;
	bool suspended;
};

struct server {
	struct fake_api api;
	struct MHD_Daemon *daemon;
	struct loop_watch watch;
	struct loop_timer timer, turn;
	struct LIST_OF(struct fake_reply) script;
	struct LIST_OF(struct exchange *) exchanges;
};

static struct server *server_of(struct fake_api *api)
{
	return CONTAINER_OF(api, struct server, api);
}

bool fake_api_seal(void)
{
	static bool sealed;

	if (!sealed && (unshare(CLONE_NEWNET) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0)) {
		CLEANUP(close) const int fd = socket(AF_INET, SOCK_DGRAM, 0);

		sealed = ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0;
	}
	return sealed;
}

void fake_api_skip(void **state)
{
	(void)state;
	print_message("skipped: this user may not make a network namespace; run it as root\n");
	skip();
}

static void append_body(struct exchange *exchange, const char *body)
{
	CLEANUP(free) char *text = with_double_quotes(body ?: "");

	assert_ok(kube_buffer_append(&exchange->to_send, text, strlen(text), SIZE_MAX / 2));
}

static void suspend(struct exchange *exchange)
{
	exchange->suspended = true;
	MHD_suspend_connection(exchange->connection);
}

static void resume(struct exchange *exchange)
{
	if (TAKE_AND_SET(exchange->suspended, false))
		MHD_resume_connection(exchange->connection);
}

static ssize_t read_body(void *context, uint64_t position, char *bytes, size_t room)
{
	struct exchange *exchange = context;
	const size_t size = MIN(room, exchange->to_send.size - exchange->sent);

	(void)position;
	memcpy(bytes, exchange->to_send.bytes + exchange->sent, size);
	exchange->sent += size;
	if (size > 0)
		return (ssize_t)size;
	if (exchange->ending != FAKE_HOLD)
		return exchange->ending == FAKE_END ? MHD_CONTENT_READER_END_OF_STREAM
						    : MHD_CONTENT_READER_END_WITH_ERROR;
	suspend(exchange);
	return 0;
}

static void *on_target(void *context, const char *target, struct MHD_Connection *connection)
{
	struct server *server = context;
	struct exchange *exchange = calloc(1, sizeof(*exchange)), **slot = LIST_ADD(&server->exchanges);

	if (!exchange || !slot)
		abort();
	*exchange = (struct exchange){.request.target = strdup(target), .connection = connection};
	*slot = exchange;
	return exchange;
}

static char *header(struct MHD_Connection *connection, const char *name)
{
	return strdup(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name) ?: "");
}

static void record(struct exchange *exchange, const char *method)
{
	exchange->request = (struct fake_request){
		.method = strdup(method),
		.target = exchange->request.target,
		.body = strdup(exchange->received.bytes ?: ""),
		.authorization = header(exchange->connection, "Authorization"),
		.content_type = header(exchange->connection, "Content-Type"),
		.accept = header(exchange->connection, "Accept"),
		.host = header(exchange->connection, "Host"),
		.extra = header(exchange->connection, "X-Extra"),
		.arrived_ms = clock_monotonic_ms(),
	};
}

static enum MHD_Result answer(struct server *server, struct exchange *exchange)
{
	LIST_EACH (reply, &server->script) {
		if (!reply->path || !text_after(exchange->request.target, reply->path))
			continue;
		if (!reply->repeats)
			free((char *)TAKE(reply->path));
		if (reply->ending == FAKE_HANG)
			break;

		struct MHD_Response *response =
			MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 16384, read_body, exchange, NULL);

		append_body(exchange, reply->body);
		exchange->ending = reply->ending;
		if (reply->retry_after)
			MHD_add_response_header(response, "Retry-After", reply->retry_after);
		MHD_queue_response(exchange->connection, reply->status ?: 200, response);
		MHD_destroy_response(response);
		return MHD_YES;
	}
	suspend(exchange);
	return MHD_YES;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *bytes, size_t *size,
				  void **own)
{
	struct exchange *exchange = *own;

	(void)connection, (void)path, (void)version;
	if (exchange->request.method)
		return MHD_NO;
	/* The first call brings the headers alone. */
	if (*size > 0 || !exchange->received.bytes) {
		assert_ok(kube_buffer_append(&exchange->received, bytes ?: "", TAKE_AND_SET(*size, 0),
					     SIZE_MAX / 2));
		return MHD_YES;
	}
	record(exchange, method);
	return answer(context, exchange);
}

static void serve(struct server *server)
{
	MHD_UNSIGNED_LONG_LONG delay_ms;

	MHD_run(server->daemon);
	if (MHD_get_timeout(server->daemon, &delay_ms) == MHD_YES)
		loop_timer_start(server->api.loop, &server->timer, (int64_t)delay_ms);
}

static void on_ready(struct loop_watch *watch, short events)
{
	(void)events;
	serve(CONTAINER_OF(watch, struct server, watch));
}

static void on_timer(struct loop_timer *timer)
{
	serve(CONTAINER_OF(timer, struct server, timer));
}

static void on_turn(struct loop_timer *timer)
{
	loop_quit(CONTAINER_OF(timer, struct server, turn)->api.loop);
}

void fake_api_turn(struct fake_api *api)
{
	loop_timer_start(api->loop, &server_of(api)->turn, 2);
	assert_ok(loop_run(api->loop));
}

static void make_certificate(gnutls_datum_t *certificate_pem, gnutls_datum_t *key_pem)
{
	gnutls_x509_privkey_t key;
	gnutls_x509_crt_t certificate;

	gnutls_x509_privkey_init(&key);
	gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, 256, 0);
	gnutls_x509_crt_init(&certificate);
	gnutls_x509_crt_set_version(certificate, 3);
	gnutls_x509_crt_set_serial(certificate, "\1", 1);
	gnutls_x509_crt_set_dn(certificate, "CN=fake", NULL);
	gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, SERVER_NAME,
					     sizeof(SERVER_NAME) - 1, 0);
	gnutls_x509_crt_set_activation_time(certificate, time(NULL) - 3600);
	gnutls_x509_crt_set_expiration_time(certificate, time(NULL) + 3600);
	gnutls_x509_crt_set_key(certificate, key);
	assert_int_equal(gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0), 0);
	gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, certificate_pem);
	gnutls_x509_privkey_export2(key, GNUTLS_X509_FMT_PEM, key_pem);
	gnutls_x509_crt_deinit(certificate);
	gnutls_x509_privkey_deinit(key);
}

static void start_daemon(struct server *server)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	gnutls_datum_t certificate, key, encoded;

	make_certificate(&certificate, &key);
	server->daemon =
		MHD_start_daemon(MHD_USE_TLS | MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
				 on_request, server, MHD_OPTION_SOCK_ADDR, &address,
				 MHD_OPTION_URI_LOG_CALLBACK, on_target, server, MHD_OPTION_HTTPS_MEM_CERT,
				 certificate.data, MHD_OPTION_HTTPS_MEM_KEY, key.data, MHD_OPTION_END);
	assert_non_null(server->daemon);
	gnutls_base64_encode2(&certificate, &encoded);

	CLEANUP(free)
	char *config = text_format("current-context: c\n"
				   "contexts: [{name: c, context: {cluster: c, user: u}}]\n"
				   "users: [{name: u, user: {tokenFile: token}}]\n"
				   "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:%u',\n"
				   "  tls-server-name: " SERVER_NAME ", certificate-authority-data: %s}}]\n",
				   MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port,
				   encoded.data);

	write_text_file(server->api.kubeconfig, config);
	gnutls_free(certificate.data);
	gnutls_free(key.data);
	gnutls_free(encoded.data);
	loop_watch_start(server->api.loop, &server->watch,
			 MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN);
}

int fake_api_setup(void **state)
{
	struct server *server = calloc(1, sizeof(*server));
	struct fake_api *api = &server->api;

	*server = (struct server){.api.directory = "/tmp/podfence-api.XXXXXX",
				  .watch.ready = on_ready,
				  .timer.expired = on_timer,
				  .turn.expired = on_turn};
	assert_non_null(mkdtemp(api->directory));
	api->kubeconfig = text_format("%s/config", api->directory);
	api->token_file = text_format("%s/token", api->directory);
	assert_ok(loop_new(&api->loop));
	start_daemon(server);
	fake_api_set_token(api, "first\n");
	fake_api_reconnect(api, fake_api_config(api));
	*state = api;
	return 0;
}

static void exchange_free(struct exchange *exchange)
{
	const struct fake_request *request = &exchange->request;
	char *const texts[] = {request->method,       request->target, request->body, request->authorization,
			       request->content_type, request->accept, request->host, request->extra};

	EACH (text, texts)
		free(*text);
	kube_buffer_done(&exchange->received);
	kube_buffer_done(&exchange->to_send);
	free(exchange);
}

int fake_api_teardown(void **state)
{
	struct fake_api *api = *state;
	struct server *server = server_of(api);

	kube_client_free(api->client);
	LIST_EACH (exchange, &server->exchanges)
		resume(*exchange);
	MHD_stop_daemon(server->daemon);
	LIST_EACH (exchange, &server->exchanges)
		exchange_free(*exchange);
	LIST_EACH (reply, &server->script) {
		free((char *)reply->path);
		free((char *)reply->body);
	}
	LIST_DONE(&server->exchanges);
	LIST_DONE(&server->script);
	loop_free(api->loop);
	assert_ok(file_remove_tree(api->directory));
	free(api->kubeconfig);
	free(api->token_file);
	free(server);
	return 0;
}

void fake_api_script(struct fake_api *api, const struct fake_reply *reply)
{
	struct fake_reply *copy = LIST_ADD(&server_of(api)->script);

	*copy = *reply;
	copy->path = strdup(reply->path);
	copy->body = strdup(reply->body ?: "");
}

void fake_api_push(struct fake_api *api, const char *path, const char *body, enum fake_ending ending)
{
	struct server *server = server_of(api);

	LIST_EACH (slot, &server->exchanges) {
		if ((*slot)->ending == FAKE_HOLD && text_after((*slot)->request.target, path)) {
			append_body(*slot, body);
			(*slot)->ending = ending;
			resume(*slot);
			loop_timer_start(api->loop, &server->timer, 0);
			return;
		}
	}
	fail_msg("no answer to %s is held", path);
}

static bool is_match(const struct exchange *exchange, const char *path)
{
	return exchange->request.method && text_after(exchange->request.target, path);
}

size_t fake_api_count(struct fake_api *api, const char *path)
{
	size_t count = 0;

	LIST_EACH (exchange, &server_of(api)->exchanges)
		count += is_match(*exchange, path);
	return count;
}

const struct fake_request *fake_api_request(struct fake_api *api, const char *path, size_t index)
{
	LIST_EACH (exchange, &server_of(api)->exchanges)
		if (is_match(*exchange, path) && index-- == 0)
			return &(*exchange)->request;
	fail_msg("too few requests for %s", path);
	abort();
}

struct kube_config *fake_api_config(const struct fake_api *api)
{
	struct kube_config *config = NULL;

	assert_ok(kube_config_load(&(struct kube_config_options){.path = api->kubeconfig}, &config));
	return config;
}

void fake_api_reconnect(struct fake_api *api, struct kube_config *config)
{
	kube_client_free(TAKE(api->client));
	assert_ok(kube_client_new(api->loop, config, &api->client));
}

void fake_api_set_token(const struct fake_api *api, const char *token)
{
	write_text_file(api->token_file, token);
}
