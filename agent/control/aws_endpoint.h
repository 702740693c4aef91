/* Where a service of AWS answers. */
#pragma once

#include <stdbool.h>

enum aws_service { AWS_EC2, AWS_EKS, AWS_IAM, AWS_STS };

/* "ec2", as in a signature and an IAM action. */
const char *aws_service_name(enum aws_service service);
/* A new string with no final slash, or NULL when memory runs out. As in the SDKs, $AWS_ENDPOINT_URL_EC2 and
 * its like come first, then $AWS_ENDPOINT_URL, then the region's partition. */
char *aws_endpoint_url(enum aws_service service, const char *region);
/* The region in a signature: IAM has one for its whole partition. */
const char *aws_endpoint_signing_region(enum aws_service service, const char *region);
