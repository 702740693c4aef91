#include "control/aws_client.h"

#include "base/error.h"
#include "base/list.h"
#include "base/log.h"
#include "control/aws_transfer.h"
#include "kube/backoff.h"
#include "kube/multi.h"

enum { MOST_ATTEMPTS = 8 };

struct aws_client {
	struct loop *loop;
	const char *region;
	struct aws_listener *listener;
	struct kube_multi multi;
	/* Starts each attempt, so that nothing is freed or called back under libcurl's feet. */
	struct loop_timer timer;
	struct aws_credentials credentials;
	struct aws_request request;
	struct aws_sign_in sign_in;
	struct aws_transfer transfer;
	/* The transfer is the sign-in's; the one before it was. */
	bool signing_in, just_signed_in;
	struct kube_backoff backoff;
	int attempts;
};

static void end_transfer(struct aws_client *client)
{
	if (client->transfer.easy)
		curl_multi_remove_handle(client->multi.curl, client->transfer.easy);
	aws_transfer_done(&client->transfer);
	aws_sign_in_done(&client->sign_in);
}

static void end_call(struct aws_client *client, int result, const json_t *answer)
{
	const struct aws_request *request = &client->request;

	if (result < 0 && client->signing_in)
		result = error_wrap(-EPERM, "cannot sign in to AWS");
	else if (result < 0)
		error_prepend("%s:%s", aws_service_name(request->service), request->action);
	/* They may have been revoked, or have expired by AWS's clock. */
	if (result == -EACCES)
		aws_credentials_done(&client->credentials);
	end_transfer(client);
	aws_request_done(&client->request);
	client->listener->answered(client->listener, result, answer);
}

static int take_answer(struct aws_client *client, CURLcode code, json_t **answer)
{
	TRY(aws_transfer_result(&client->transfer, code, answer));
	return client->signing_in ? aws_credentials_accept(&client->credentials, &client->sign_in, *answer)
				  : 0;
}

static void on_finished(CURL *easy, CURLcode code)
{
	CLEANUP(json_decref) json_t *answer = NULL;
	char *owner = NULL;
	int64_t delay_ms = 0;

	curl_easy_getinfo(easy, CURLINFO_PRIVATE, &owner);

	struct aws_client *client = (struct aws_client *)owner;
	const int result = take_answer(client, code, &answer);

	if (result == -EBUSY && ++client->attempts < MOST_ATTEMPTS) {
		delay_ms =
			kube_backoff_next(&client->backoff, aws_transfer_retry_after_ms(&client->transfer));
		log_info("AWS is busy", "action", client->signing_in ? "sign-in" : client->request.action,
			 "error", error_message(), "retry_ms", LOG_NUMBER(delay_ms));
	} else if (result == 0 && client->signing_in) {
		client->just_signed_in = true;
	} else {
		end_call(client, result, answer);
		return;
	}
	end_transfer(client);
	loop_timer_start(client->loop, &client->timer, delay_ms);
}

static int start_transfer(struct aws_client *client)
{
	/* New credentials are used once even if they are about to expire, or signing in would never end. */
	const int renewal = TAKE_AND_SET(client->just_signed_in, false)
				    ? 0
				    : aws_credentials_prepare(&client->credentials, &client->sign_in);

	client->signing_in = renewal != 0;
	if (TRY(renewal))
		TRY(aws_transfer_prepare_sign_in(&client->transfer, &client->sign_in, client->region));
	else
		TRY(aws_transfer_prepare(&client->transfer, &client->request, client->region,
					 &client->credentials));
	if (!client->multi.curl) {
		TRY(kube_multi_init(&client->multi, client->loop));
		/* Each connection holds its own copy of the public authorities, which takes megabytes. */
		curl_multi_setopt(client->multi.curl, CURLMOPT_MAX_TOTAL_CONNECTIONS, 1L);
	}
	curl_easy_setopt(client->transfer.easy, CURLOPT_PRIVATE, client);
	return curl_multi_add_handle(client->multi.curl, client->transfer.easy) ? error_no_memory() : 0;
}

static void on_timer(struct loop_timer *timer)
{
	struct aws_client *client = CONTAINER_OF(timer, struct aws_client, timer);
	const int result = start_transfer(client);

	if (result < 0)
		end_call(client, result, NULL);
}

int aws_client_new(struct loop *loop, const char *region, struct aws_listener *listener,
		   struct aws_client **client)
{
	struct aws_client *made = malloc(sizeof(*made));

	if (!made)
		return error_no_memory();
	*made = (struct aws_client){
		.loop = loop,
		.region = region,
		.listener = listener,
		.multi.finished = on_finished,
		.timer.expired = on_timer,
	};
	*client = made;
	return 0;
}

void aws_client_free(struct aws_client *client)
{
	if (!client)
		return;
	loop_timer_stop(client->loop, &client->timer);
	end_transfer(client);
	kube_multi_done(&client->multi);
	aws_request_done(&client->request);
	aws_credentials_done(&client->credentials);
	free(client);
}

void aws_client_call(struct aws_client *client, struct aws_request *request)
{
	client->request = TAKE_AND_SET(*request, (struct aws_request){0});
	client->backoff = (struct kube_backoff){0};
	client->attempts = 0;
	loop_timer_start(client->loop, &client->timer, 0);
}

void aws_client_rest(struct aws_client *client)
{
	kube_multi_done(&client->multi);
}
