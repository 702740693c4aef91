#include "base/file.h"
#include "checks.h"
#include "fake_api.h"
#include "kube/blocking.h"
#include "kube/list.h"

static int get(struct fake_api *api, const char *path)
{
	return kube_get(api->client, path, NULL);
}

static void sends_what_it_is_given(void **state)
{
	struct fake_api *api = *state;
	CLEANUP(json_decref) json_t *patch = json_pack("{s:i}", "a", 1);
	CLEANUP(json_decref) json_t *answer = NULL;

	FAKE_REPLY(api, "/", .body = "{'b':2}", .repeats = true);
	assert_ok(
		kube_send_json(api->client,
			       &(struct kube_request){.method = "PATCH",
						      .path = "/x?y=1",
						      .json = patch,
						      .content_type = KUBE_MERGE_PATCH,
						      .headers = (const char *const[]){"X-Extra: yes", NULL}},
			       &answer));
	assert_int_equal(json_integer_value(JSON_AT(answer, "b")), 2);

	const struct fake_request *request = fake_api_request(api, "/x?y=1", 0);

	assert_string_equal(request->method, "PATCH");
	assert_string_equal(request->body, "{\"a\":1}");
	assert_string_equal(request->content_type, KUBE_MERGE_PATCH);
	assert_string_equal(request->authorization, "Bearer first");
	assert_string_equal(request->extra, "yes");
	assert_contains(request->host, "127.0.0.1:");

	assert_ok(kube_send_json(
		api->client,
		&(struct kube_request){.method = "PUT", .path = "/raw", .body = "abc", .body_size = 2},
		NULL));
	assert_string_equal(fake_api_request(api, "/raw", 0)->body, "ab");
	assert_fails(
		kube_send_json(api->client,
			       &(struct kube_request){.path = "/",
						      .headers = (const char *const[]){"A: b\r\nC: d", NULL}},
			       NULL),
		-EINVAL, "line break");
}

static void says_why_it_failed(void **state)
{
	struct fake_api *api = *state;
	json_t *object = NULL;

	FAKE_REPLY(api, "/denied", 403, "{'kind':'Status','message':'not \\u001b[31myou'}");
	assert_fails(get(api, "/denied?x"), -EACCES, "GET /denied: not \\x1b[31myou (HTTP 403)");
	FAKE_REPLY(api, "/gateway", 502, "<html>");
	assert_fails(get(api, "/gateway"), -EIO, "HTTP 502");
	FAKE_REPLY(api, "/garbage", .body = "<html>");
	assert_fails(kube_get(api->client, "/garbage", &object), -EBADMSG,
		     "/garbage: the answer is not a JSON object");
	FAKE_REPLY(api, "/cut", .body = "{", .ending = FAKE_CUT);
	assert_fails(get(api, "/cut"), -ECONNABORTED, "https://127.0.0.1:");
	FAKE_REPLY(api, "/large", .body = "0123456789");
	assert_fails(
		kube_send_json(api->client, &(struct kube_request){.path = "/large", .size_limit = 9}, NULL),
		-EFBIG, "limit of 9 bytes");
	assert_fails(
		kube_send_json(api->client, &(struct kube_request){.path = "/hang", .timeout_ms = 50}, NULL),
		-ETIMEDOUT, "timed out");
}

static void checks_the_server(void **state)
{
	struct fake_api *api = *state;
	struct kube_config *config = fake_api_config(api);

	FAKE_REPLY(api, "/", .repeats = true);
	free(TAKE(config->tls_server_name));
	fake_api_reconnect(api, config);
	assert_fails(get(api, "/"), -ECONNABORTED, "127.0.0.1'");

	config = fake_api_config(api);
	free(TAKE(config->authority.text));
	fake_api_reconnect(api, config);
	assert_fails(get(api, "/"), -ECONNABORTED, "certificate");
	assert_int_equal(fake_api_count(api, "/"), 0);

	config = fake_api_config(api);
	free(TAKE(config->authority.text));
	config->insecure = true;
	fake_api_reconnect(api, config);
	assert_ok(get(api, "/"));
}

static void waits_as_long_as_it_is_told(void **state)
{
	struct fake_api *api = *state;

	FAKE_REPLY(api, "/busy", 429, .retry_after = "1");
	FAKE_REPLY(api, "/busy");
	assert_ok(kube_send_json(
		api->client,
		&(struct kube_request){.method = "POST", .path = "/busy", .body = "x", .body_size = 1},
		NULL));
	assert_true(fake_api_request(api, "/busy", 1)->arrived_ms -
			    fake_api_request(api, "/busy", 0)->arrived_ms >=
		    1000);
	assert_string_equal(fake_api_request(api, "/busy", 1)->body, "x");
}

static void follows_the_token_file(void **state)
{
	struct fake_api *api = *state;
	CLEANUP_DONE(kube_future_done) struct kube_future future = {0};

	/* It rotates while a request is on its way. */
	FAKE_REPLY(api, "/", 401, .ending = FAKE_HOLD);
	FAKE_REPLY(api, "/", .repeats = true);
	assert_ok(kube_future_start(api->client, &future, &(struct kube_request){.path = "/"}));
	FAKE_RUN_UNTIL(api, fake_api_count(api, "/") == 1);
	fake_api_set_token(api, "second");
	fake_api_push(api, "/", "", FAKE_END);
	assert_ok(kube_future_wait(api->client, &future));
	assert_string_equal(fake_api_request(api, "/", 1)->authorization, "Bearer second");

	fake_api_set_token(api, "third");
	assert_ok(get(api, "/"));
	unlink(api->token_file);
	assert_ok(get(api, "/"));
	assert_string_equal(fake_api_request(api, "/", 3)->authorization, "Bearer third");
}

static void runs_many_at_once_and_cancels(void **state)
{
	struct fake_api *api = *state;
	struct kube_future hung[32] = {0}, quick[100] = {0};

	FAKE_REPLY(api, "/quick", .repeats = true);
	EACH (future, hung)
		assert_ok(kube_future_start(api->client, future, &(struct kube_request){.path = "/hung"}));
	EACH (future, quick)
		assert_ok(kube_future_start(api->client, future, &(struct kube_request){.path = "/quick"}));
	FAKE_RUN_UNTIL(api, fake_api_count(api, "/hung") == ARRAY_SIZE(hung));
	assert_int_equal(fake_api_count(api, "/quick"), 0);
	kube_future_done(&quick[0]);
	kube_future_done(&hung[0]);
	EACH (future, quick) {
		assert_ok(kube_future_wait(api->client, future));
		kube_future_done(future);
	}
	assert_int_equal(fake_api_count(api, "/quick"), ARRAY_SIZE(quick) - 1);
	kube_client_free(TAKE(api->client));
	assert_null(hung[1].call.transfer);
}

static void use_plugin(struct fake_api *api, const char *command, const char *script)
{
	struct kube_config *config = fake_api_config(api);
	const char *const arguments[] = {command, "-c", script, api->token_file};

	free(TAKE(config->token_file));
	config->plugin.api_version = strdup("v");
	config->plugin.install_hint = strdup("Install it.");
	config->plugin.interaction = KUBE_INTERACT_NEVER;
	EACH (argument, arguments)
		assert_ok(strings_add(&config->plugin.arguments, *argument));
	fake_api_reconnect(api, config);
}

/* Its token is the number of lines in the token file, to which each run adds one. */
#define COUNTING_PLUGIN(more)                                                                                    \
	"echo >>$0; printf '{\"kind\":\"ExecCredential\",\"apiVersion\":\"v\",\"status\":{\"token\":\"%d\"" more \
	"}}' $(wc -l <$0)"

static void runs_a_plugin_only_when_it_must(void **state)
{
	static const char *const tokens[] = {"Bearer 2", "Bearer 2", "Bearer 3", "Bearer 3",
					     "Bearer 4", "Bearer 5", "Bearer 6"};
	struct fake_api *api = *state;

	FAKE_REPLY(api, "/revoked", 401);
	FAKE_REPLY(api, "/never", 401, .repeats = true);
	FAKE_REPLY(api, "/", .repeats = true);
	use_plugin(api, "sh", COUNTING_PLUGIN(""));
	assert_ok(get(api, "/"));
	assert_ok(get(api, "/revoked"));
	assert_fails(get(api, "/never"), -EPERM, "HTTP 401");
	use_plugin(api, "sh", COUNTING_PLUGIN(",\"expirationTimestamp\":\"2001-01-01T00:00:00Z\""));
	assert_ok(get(api, "/"));
	assert_ok(get(api, "/"));
	for (size_t i = 0; i < ARRAY_SIZE(tokens); i++)
		assert_string_equal(fake_api_request(api, "/", i)->authorization, tokens[i]);
}

static void says_what_a_plugin_did_wrong(void **state)
{
	static const struct {
		const char *command, *script, *message;
	} cases[] = {
		{"no-such-plugin", "", "credential plugin no-such-plugin: not found. Install it."},
		{"sh", "exit 3", "exited with status 3"},
		{"sh", "echo secret", "did not print an ExecCredential"},
		{"sh", "echo $KUBERNETES_EXEC_INFO", "neither a token nor a certificate"},
		{"sh", "echo '{\"kind\":\"ExecCredential\"}'", "did not answer in v"},
		{"sh", COUNTING_PLUGIN(",\"clientKeyData\":\"k\""), "without the other"},
		{"sh", COUNTING_PLUGIN(",\"expirationTimestamp\":\"soon\""), "expirationTimestamp"},
		{"sh", "exec head -c 2000000 /dev/zero", "larger than the limit"},
	};
	struct fake_api *api = *state;

	EACH (bad, cases) {
		use_plugin(api, bad->command, bad->script);
		assert_fails(get(api, "/"), -EPERM, bad->message);
	}
}

#define ITEM(name) "{'metadata':{'namespace':'n','name':'" name "'}}"
#define PAGE(token, items)                                                                                   \
	"{'kind':'PodList','apiVersion':'v1','metadata':{'continue':'" token "'},'items':[" items "]}"

static void a_list_outlives_its_snapshot(void **state)
{
	struct fake_api *api = *state;
	CLEANUP(json_decref) json_t *objects = NULL;

	FAKE_REPLY(api, "/pods?limit=500&labelSelector=a%3Db", .body = PAGE("x/1", ITEM("b") "," ITEM("c")));
	FAKE_REPLY(api, "/pods?limit=500&continue=x%2F1&", 410);
	FAKE_REPLY(api, "/pods?limit=500&label", .body = PAGE("2", ITEM("a") "," ITEM("b")));
	FAKE_REPLY(api, "/pods?limit=500&continue=2&", .body = PAGE("3", ""));
	FAKE_REPLY(api, "/pods?limit=500&continue=3&", .body = PAGE("", ITEM("c") "," ITEM("d")));
	assert_ok(kube_list_all(api->client, &(struct kube_query){.path = "/pods", .label_selector = "a=b"},
				&objects));
	assert_int_equal(json_array_size(objects), 4);
	for (size_t i = 0; i < 4; i++) {
		assert_int_equal(*JSON_TEXT_OR_EMPTY(json_array_get(objects, i), "metadata", "name"),
				 "bcad"[i]);
		assert_string_equal(JSON_TEXT(json_array_get(objects, i), "kind"), "Pod");
	}
}

static void a_list_that_is_not_whole_fails(void **state)
{
	struct fake_api *api = *state;
	const struct kube_query query = {.path = "/pods", .metadata_only = true};
	json_t *objects = NULL;

	FAKE_REPLY(api, "/pods", .body = PAGE("1", ITEM("a")));
	FAKE_REPLY(api, "/pods", 500);
	assert_fails(kube_list_all(api->client, &query, &objects), -EIO, "HTTP 500");
	FAKE_REPLY(api, "/pods", .body = "{'items':[" ITEM("a"));
	assert_fails(kube_list_all(api->client, &query, &objects), -ECONNABORTED, "cut short");
	FAKE_REPLY(api, "/pods", 410, .repeats = true);
	assert_fails(kube_list_all(api->client, &query, &objects), -ESTALE, "HTTP 410");
	assert_contains(fake_api_request(api, "/pods", 0)->accept, "as=PartialObjectMetadataList;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_API_TEST(sends_what_it_is_given),
		FAKE_API_TEST(says_why_it_failed),
		FAKE_API_TEST(checks_the_server),
		FAKE_API_TEST(waits_as_long_as_it_is_told),
		FAKE_API_TEST(follows_the_token_file),
		FAKE_API_TEST(runs_many_at_once_and_cancels),
		FAKE_API_TEST(runs_a_plugin_only_when_it_must),
		FAKE_API_TEST(says_what_a_plugin_did_wrong),
		FAKE_API_TEST(a_list_outlives_its_snapshot),
		FAKE_API_TEST(a_list_that_is_not_whole_fails),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
