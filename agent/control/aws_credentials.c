#include "control/aws_credentials.h"

#include <curl/curl.h>
#include <string.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "control/aws_xml.h"

enum { RENEW_AHEAD_MS = 5 * 60 * MS_PER_SECOND };

enum field { FIELD_KEY_ID, FIELD_SECRET, FIELD_TOKEN, FIELD_EXPIRY, FIELD_COUNT };

static const char *const sts_fields[FIELD_COUNT + 1] = {"Credentials/AccessKeyId",
							"Credentials/SecretAccessKey",
							"Credentials/SessionToken", "Credentials/Expiration"};
static const char *const agent_fields[FIELD_COUNT] = {"AccessKeyId", "SecretAccessKey", "Token",
						      "Expiration"};

DEFINE_CLEANUP(CURLU, curl_url_cleanup)
DEFINE_CLEANUP(char, curl_free)

static int keep(struct aws_credentials *credentials, const char *key_id, const char *secret,
		const char *token, int64_t expires_ms)
{
	CLEANUP_DONE(aws_credentials_done)
	struct aws_credentials copy = {strdup(key_id), strdup(secret), token ? strdup(token) : NULL,
				       expires_ms};

	if (!copy.key_id || !copy.secret || (token && !copy.token))
		return error_no_memory();
	if (strpbrk(key_id, "\r\n") || strpbrk(secret, "\r\n"))
		return error_set(-EINVAL, "the access key has a line break in it");
	aws_credentials_done(credentials);
	*credentials = TAKE_AND_SET(copy, (struct aws_credentials){0});
	return 0;
}

/* The kubelet rotates the token files, so they are read each time. */
static int ask_sts(const char *role, const char *token_file, struct aws_sign_in *sign_in)
{
	struct aws_request *request = &sign_in->request;
	CLEANUP(free) char *token = NULL;

	*request = (struct aws_request){AWS_STS, "AssumeRoleWithWebIdentity", NULL, sts_fields};
	TRY(file_read_value(token_file, &token));
	TRY(aws_request_append(request, "Version=2011-06-15&Action=", request->action));
	TRY(aws_request_append(request, "&RoleArn=", role));
	TRY(aws_request_append(
		request, "&RoleSessionName=", environment_value("AWS_ROLE_SESSION_NAME") ?: "podfence"));
	TRY(aws_request_append(request, "&WebIdentityToken=", token));
	return 1;
}

static bool is_agent(const char *text)
{
	CLEANUP(curl_url_cleanup) CURLU *url = curl_url();
	CLEANUP(curl_free) char *host = NULL;

	return url && !curl_url_set(url, CURLUPART_URL, text, 0) &&
	       !curl_url_get(url, CURLUPART_HOST, &host, 0) &&
	       IS_ONE_OF(host, "169.254.170.23", "[fd00:ec2::23]", "127.0.0.1", "[::1]", "localhost");
}

static int ask_agent(const char *url, struct aws_sign_in *sign_in)
{
	const char *token_file = environment_value("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");

	if (!is_agent(url))
		return error_set(
			-EINVAL,
			"AWS_CONTAINER_CREDENTIALS_FULL_URI must name Pod Identity's agent or this host, not %s",
			url);
	sign_in->url = url;
	if (token_file)
		TRY(file_read_value(token_file, &sign_in->authorization));
	return 1;
}

int aws_credentials_prepare(struct aws_credentials *credentials, struct aws_sign_in *sign_in)
{
	const char *key_id = environment_value("AWS_ACCESS_KEY_ID");
	const char *secret = environment_value("AWS_SECRET_ACCESS_KEY");
	const char *role = environment_value("AWS_ROLE_ARN");
	const char *token_file = environment_value("AWS_WEB_IDENTITY_TOKEN_FILE");
	const char *agent = environment_value("AWS_CONTAINER_CREDENTIALS_FULL_URI");

	if (credentials->expires_ms > clock_wall_ms() + RENEW_AHEAD_MS)
		return 0;
	if (key_id && secret)
		return keep(credentials, key_id, secret, environment_value("AWS_SESSION_TOKEN"), INT64_MAX);
	if (key_id || secret)
		return error_set(-EINVAL, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together");
	if (role && token_file)
		return ask_sts(role, token_file, sign_in);
	if (agent)
		return ask_agent(agent, sign_in);
	return error_set(-EPERM,
			 "no AWS credentials: give the controller a role through IRSA or Pod Identity, "
			 "or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}

int aws_credentials_accept(struct aws_credentials *credentials, const struct aws_sign_in *sign_in,
			   const json_t *answer)
{
	const char *values[FIELD_COUNT];
	int64_t expires_ms;

	for (enum field field = 0; field < FIELD_COUNT; field++) {
		values[field] = sign_in->url ? JSON_TEXT(answer, agent_fields[field])
					     : aws_xml_first(answer, sts_fields[field]);
		if (!values[field])
			return error_set(-EINVAL, "the answer has no %s", agent_fields[field]);
	}
	TRY(clock_parse_time(values[FIELD_EXPIRY], &expires_ms));
	return keep(credentials, values[FIELD_KEY_ID], values[FIELD_SECRET], values[FIELD_TOKEN], expires_ms);
}

void aws_credentials_done(struct aws_credentials *credentials)
{
	free(credentials->key_id);
	free(credentials->secret);
	free(credentials->token);
	*credentials = (struct aws_credentials){0};
}

void aws_sign_in_done(struct aws_sign_in *sign_in)
{
	aws_request_done(&sign_in->request);
	free(sign_in->authorization);
	*sign_in = (struct aws_sign_in){0};
}
