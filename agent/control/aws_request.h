/* One call to AWS, as data. Zeroed, it is empty. */
#pragma once

#include "control/aws_endpoint.h"

struct aws_request {
	enum aws_service service;
	/* "DescribeInstances" */
	const char *action;
	/* The path and query of a GET, or else the form of a POST. Owned, and already escaped. libcurl may
	 * sign a query as it stands, so its names must be in order. */
	char *text;
	/* For a POST, which is answered in XML: what to pick, as in aws_xml_new. A GET is answered in JSON.
	 */
	const char *const *xml_fields;
};

/* Appends `literal` as it is and then `value`, escaped. Does nothing when `value` is NULL. */
int aws_request_append(struct aws_request *request, const char *literal, const char *value);
void aws_request_done(struct aws_request *request);
