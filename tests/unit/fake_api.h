/* A scripted API server with TLS, on the test's own loop, in a network namespace with nothing but loopback.
 */
#pragma once

#include "base/clock.h"
#include "kube/client.h"

enum fake_ending {
	FAKE_END,
	/* After the body, stay open for fake_api_push. */
	FAKE_HOLD,
	/* After the body, break the connection. */
	FAKE_CUT,
	/* Send nothing at all. */
	FAKE_HANG,
};

/* Answers the first request whose target starts with `path` and that no earlier reply takes. A request with
 * no reply hangs. In `body`, ' stands for ". */
struct fake_reply {
	const char *path;
	/* 200 unless set. */
	unsigned status;
	const char *body, *retry_after;
	enum fake_ending ending;
	/* It answers every such request, not one. */
	bool repeats;
};

struct fake_request {
	/* Headers that are absent are "". */
	char *method, *target, *body, *authorization, *content_type, *accept, *host, *extra;
	int64_t arrived_ms;
};

struct fake_api {
	struct loop *loop;
	/* Holds the file "token", and "config", a kubeconfig that names it. */
	char directory[64];
	char *kubeconfig, *token_file;
	struct kube_client *client;
};

/* cmocka's fixtures. The state is a struct fake_api. A test that cannot have its namespace is skipped. */
int fake_api_setup(void **state);
int fake_api_teardown(void **state);
void fake_api_skip(void **state);
bool fake_api_seal(void);
#define FAKE_API_TEST(test)                                                                                  \
	(fake_api_seal() ? (struct CMUnitTest)cmocka_unit_test_setup_teardown(test, fake_api_setup,          \
									      fake_api_teardown)             \
			 : (struct CMUnitTest){.name = #test, .test_func = fake_api_skip})

#define FAKE_REPLY(api, ...) fake_api_script(api, &(struct fake_reply){.path = __VA_ARGS__})
void fake_api_script(struct fake_api *api, const struct fake_reply *reply);
/* Adds to the held answer whose target starts with `path`. */
void fake_api_push(struct fake_api *api, const char *path, const char *body, enum fake_ending ending);

/* Of the requests so far whose target starts with `path`. */
size_t fake_api_count(struct fake_api *api, const char *path);
const struct fake_request *fake_api_request(struct fake_api *api, const char *path, size_t index);

/* The config in `kubeconfig`, for a test to change before it makes a client. */
struct kube_config *fake_api_config(const struct fake_api *api);
void fake_api_reconnect(struct fake_api *api, struct kube_config *config);
void fake_api_set_token(const struct fake_api *api, const char *token);

/* Runs the loop for a moment. */
void fake_api_turn(struct fake_api *api);
#define FAKE_RUN_UNTIL(api, condition)                                                                       \
	for (const int64_t deadline_ = clock_monotonic_ms() + 120000; !(condition); fake_api_turn(api))      \
		if (clock_monotonic_ms() > deadline_)                                                        \
	fail_msg("never came true: %s", #condition)
