#include "control/aws_endpoint.h"

#include <string.h>

#include "base/environment.h"
#include "base/text.h"

static const struct {
	const char *name, *variable;
} services[] = {
	[AWS_EC2] = {"ec2", "AWS_ENDPOINT_URL_EC2"},
	[AWS_EKS] = {"eks", "AWS_ENDPOINT_URL_EKS"},
	[AWS_IAM] = {"iam", "AWS_ENDPOINT_URL_IAM"},
	[AWS_STS] = {"sts", "AWS_ENDPOINT_URL_STS"},
};

/* The last one takes every other region. */
static const struct partition {
	const char *region_prefix, *domain, *iam_host, *iam_region;
} partitions[] = {
	{"cn-", "amazonaws.com.cn", "iam.cn-north-1", "cn-north-1"},
	{"eu-isoe-", "cloud.adc-e.uk", "iam.eu-isoe-west-1", "eu-isoe-west-1"},
	{"eusc-", "amazonaws.eu", "iam.eusc-de-east-1", "eusc-de-east-1"},
	{"us-gov-", "amazonaws.com", "iam.us-gov", "us-gov-west-1"},
	{"us-iso-", "c2s.ic.gov", "iam.us-iso-east-1", "us-iso-east-1"},
	{"us-isob-", "sc2s.sgov.gov", "iam.us-isob-east-1", "us-isob-east-1"},
	{"us-isof-", "csp.hci.ic.gov", "iam.us-isof-south-1", "us-isof-south-1"},
	{"", "amazonaws.com", "iam", "us-east-1"},
};

static const struct partition *partition_of(const char *region)
{
	const struct partition *partition = partitions;

	while (!text_after(region, partition->region_prefix))
		partition++;
	return partition;
}

const char *aws_service_name(enum aws_service service)
{
	return services[service].name;
}

char *aws_endpoint_url(enum aws_service service, const char *region)
{
	const char *given =
		environment_value(services[service].variable) ?: environment_value("AWS_ENDPOINT_URL");
	const struct partition *partition = partition_of(region);

	if (given)
		return strndup(given, strlen(given) - text_ends_with(given, "/"));
	if (service == AWS_IAM)
		return text_format("https://%s.%s", partition->iam_host, partition->domain);
	return text_format("https://%s.%s.%s", services[service].name, region, partition->domain);
}

const char *aws_endpoint_signing_region(enum aws_service service, const char *region)
{
	return service == AWS_IAM ? partition_of(region)->iam_region : region;
}
