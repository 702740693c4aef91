/* The parts of the AWS client that send nothing. tests/api/aws_discovery.bats has the rest. */
#include "control/aws_credentials.h"
#include "control/aws_survey.h"
#include "control/aws_xml.h"
#include "unit/checks.h"

static int clear_environment(void **state)
{
	(void)state;
	return clearenv();
}

static void expect_url(enum aws_service service, const char *region, const char *wanted)
{
	CLEANUP(free) char *url = aws_endpoint_url(service, region);

	assert_string_equal(url, wanted);
}

/* The expected values are what botocore 1.43 resolves. */
static void knows_each_partition(void **state)
{
	static const struct {
		const char *region, *eks, *iam, *iam_region;
	} cases[] = {
		{"eu-west-1", "https://eks.eu-west-1.amazonaws.com", "https://iam.amazonaws.com",
		 "us-east-1"},
		{"cn-northwest-1", "https://eks.cn-northwest-1.amazonaws.com.cn",
		 "https://iam.cn-north-1.amazonaws.com.cn", "cn-north-1"},
		{"us-gov-east-1", "https://eks.us-gov-east-1.amazonaws.com",
		 "https://iam.us-gov.amazonaws.com", "us-gov-west-1"},
		{"us-iso-west-1", "https://eks.us-iso-west-1.c2s.ic.gov",
		 "https://iam.us-iso-east-1.c2s.ic.gov", "us-iso-east-1"},
		{"us-isob-east-1", "https://eks.us-isob-east-1.sc2s.sgov.gov",
		 "https://iam.us-isob-east-1.sc2s.sgov.gov", "us-isob-east-1"},
		{"us-isof-east-1", "https://eks.us-isof-east-1.csp.hci.ic.gov",
		 "https://iam.us-isof-south-1.csp.hci.ic.gov", "us-isof-south-1"},
		{"eu-isoe-west-1", "https://eks.eu-isoe-west-1.cloud.adc-e.uk",
		 "https://iam.eu-isoe-west-1.cloud.adc-e.uk", "eu-isoe-west-1"},
		{"eusc-de-east-1", "https://eks.eusc-de-east-1.amazonaws.eu",
		 "https://iam.eusc-de-east-1.amazonaws.eu", "eusc-de-east-1"},
	};

	(void)state;
	EACH (each, cases) {
		expect_url(AWS_EKS, each->region, each->eks);
		expect_url(AWS_IAM, each->region, each->iam);
		assert_string_equal(aws_endpoint_signing_region(AWS_IAM, each->region), each->iam_region);
		assert_string_equal(aws_endpoint_signing_region(AWS_EC2, each->region), each->region);
	}
	setenv("AWS_ENDPOINT_URL", "http://all.invalid/", 1);
	setenv("AWS_ENDPOINT_URL_STS", "http://sts.invalid", 1);
	setenv("AWS_ENDPOINT_URL_IAM", "", 1);
	expect_url(AWS_IAM, "eu-west-1", "http://all.invalid");
	expect_url(AWS_STS, "eu-west-1", "http://sts.invalid");
}

static int pick(const char *text, json_t **picked)
{
	static const char *const fields[] = {"profile/arn", NULL};
	CLEANUP(aws_xml_free) struct aws_xml *xml = NULL;

	TRY(aws_xml_new(fields, &xml));
	for (; *text; text++)
		TRY(aws_xml_feed(xml, text, 1));
	return aws_xml_finish(xml, picked);
}

static void picks_from_xml_in_pieces(void **state)
{
	CLEANUP(json_decref) json_t *picked = NULL;
	CLEANUP(json_decref)
	json_t *wanted = json_pack("{s:s, s:[s,s]}", "root", "R", "profile/arn", "a&b", "c");
	char deep[4000] = "";

	(void)state;
	assert_ok(
		pick("<?xml version='1.0'?>\n<R xmlns='x'><profile><arn>a&amp;b</arn></profile><arn>no</arn>"
		     "<myprofile><arn>no</arn></myprofile><profile><arn/><id>no</id></profile>"
		     "<i><profile> <arn>c</arn> <arn>a&amp;b</arn></profile></i></R>",
		     &picked));
	assert_true(json_equal(picked, wanted));
	assert_fails(pick("<R><profile><arn>cut short</arn>", &picked), -EINVAL, "not XML");
	assert_fails(pick("", &picked), -EINVAL, "not XML");
	for (size_t i = 0; i + 1 < sizeof(deep); i++)
		deep[i] = "<a>"[i % 3];
	assert_fails(pick(deep, &picked), -EFBIG, "limit");
}

static int prepare(struct aws_credentials *credentials)
{
	CLEANUP_DONE(aws_sign_in_done) struct aws_sign_in sign_in = {0};

	return aws_credentials_prepare(credentials, &sign_in);
}

static void takes_credentials_only_from_known_places(void **state)
{
	CLEANUP_DONE(aws_credentials_done) struct aws_credentials credentials = {0};
	const char *uri = "AWS_CONTAINER_CREDENTIALS_FULL_URI";

	(void)state;
	assert_fails(prepare(&credentials), -EPERM, "no AWS credentials");
	setenv(uri, "http://169.254.170.23@elsewhere.invalid/", 1);
	assert_fails(prepare(&credentials), -EINVAL, "must name Pod Identity's agent");
	setenv(uri, "http://169.254.170.23/v1/credentials", 1);
	assert_int_equal(prepare(&credentials), 1);
	setenv(uri, "http://[fd00:ec2::23]/v1/credentials", 1);
	assert_int_equal(prepare(&credentials), 1);
	setenv("AWS_ROLE_ARN", "arn:aws:iam::111122223333:role/podfence", 1);
	setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "/nonexistent/token", 1);
	assert_fails(prepare(&credentials), -ENOENT, "/nonexistent/token");
	setenv("AWS_ACCESS_KEY_ID", "made-up", 1);
	assert_fails(prepare(&credentials), -EINVAL, "set together");
	setenv("AWS_SECRET_ACCESS_KEY", "secret\n", 1);
	assert_fails(prepare(&credentials), -EINVAL, "line break");
	setenv("AWS_SECRET_ACCESS_KEY", "secret", 1);
	assert_int_equal(prepare(&credentials), 0);
	assert_string_equal(credentials.key_id, "made-up");
}

/* Expects a request that ends with `ending`, and answers it. */
static int exchange(struct aws_survey *survey, const char *ending, int result, const char *answer)
{
	CLEANUP_DONE(aws_request_done) struct aws_request request = {0};
	CLEANUP(free) char *text = with_double_quotes(answer);
	CLEANUP(json_decref) json_t *json = json_loads(text, 0, NULL);

	assert_int_equal(aws_survey_next(survey, &request), 1);
	assert_true(text_ends_with(request.text, ending));
	return aws_survey_answer(survey, result, json);
}

static void passes_over_what_is_going_or_gone(void **state)
{
	CLEANUP_DONE(aws_survey_done) struct aws_survey survey = {.cluster_name = "prod"};

	(void)state;
	assert_ok(exchange(&survey, "/clusters/prod", 0, "{'cluster': {'name': 'prod'}}"));
	assert_ok(exchange(&survey, "node-groups?maxResults=100", 0,
			   "{'nodegroups': ['gone', 'going', 'new']}"));
	assert_ok(exchange(&survey, "/gone", -ENOENT, ""));
	assert_ok(exchange(
		&survey, "/going", 0,
		"{'nodegroup': {'status': 'DELETING', 'nodeRole': 'arn:aws:iam::111122223333:role/old'}}"));
	assert_ok(exchange(
		&survey, "/new", 0,
		"{'nodegroup': {'status': 'CREATING', 'nodeRole': 'arn:aws:iam::111122223333:role/eks/new'}}"));
	assert_ok(exchange(&survey, "fargate-profiles?maxResults=100", 0, "{'fargateProfileNames': []}"));
	assert_ok(
		exchange(&survey, "=stopped", 0,
			 "{'iamInstanceProfile/arn': ['arn:aws:iam::111122223333:instance-profile/a/b+c']}"));
	assert_ok(exchange(&survey, "&InstanceProfileName=b%2Bc", 0, "{}"));
	assert_int_equal(aws_survey_next(&survey, &(struct aws_request){0}), 0);
	assert_int_equal(survey.found.node_roles.count, 1);
	assert_string_equal(survey.found.node_roles.items[0], "arn:aws:iam::111122223333:role/new");
}

static void takes_no_doubtful_answer(void **state)
{
	CLEANUP_DONE(aws_survey_done) struct aws_survey survey = {.cluster_name = "prod"};
	const char *cluster = "{'cluster': {'name': 'prod'}}",
		   *page = "{'nodegroups': [], 'nextToken': 'a+b='}";

	(void)state;
	assert_int_equal(exchange(&survey, "prod", -ENOENT, ""), -ENOENT);
	aws_survey_done(&survey);
	assert_fails(exchange(&survey, "prod", 0, "{}"), -EINVAL,
		     "eks:DescribeCluster: the answer names no cluster");
	aws_survey_done(&survey);
	assert_fails(exchange(&survey, "prod", 0,
			      "{'cluster': {'name': 'prod', 'accessConfig': {'authenticationMode': 'NEW'}}}"),
		     -EINVAL, "NEW is unknown");
	aws_survey_done(&survey);
	assert_ok(exchange(&survey, "prod", 0, cluster));
	assert_fails(exchange(&survey, "=100", 0, "{}"), -EINVAL, "has no nodegroups");
	aws_survey_done(&survey);
	assert_ok(exchange(&survey, "prod", 0, cluster));
	assert_ok(exchange(&survey, "=100", 0, page));
	assert_fails(exchange(&survey, "&nextToken=a%2Bb%3D", 0, page), -EINVAL, "circle");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(knows_each_partition, clear_environment),
		cmocka_unit_test(picks_from_xml_in_pieces),
		cmocka_unit_test_setup(takes_credentials_only_from_known_places, clear_environment),
		cmocka_unit_test(passes_over_what_is_going_or_gone),
		cmocka_unit_test(takes_no_doubtful_answer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
