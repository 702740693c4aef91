/* An IAM role or user, whichever way its ARN is spelled. */
#pragma once

#include <stdbool.h>

/* IAM allows a path of 512 characters and a name of 64. */
enum { AWS_CALLER_ARN_SIZE = 640, AWS_CALLER_NAME_SIZE = 65, AWS_ACCOUNT_SIZE = 13 };

enum aws_caller_kind { AWS_CALLER_ROLE, AWS_CALLER_USER, AWS_CALLER_ROOT };

struct aws_caller {
	enum aws_caller_kind kind;
	/* What aws-auth must say to match it: a role has no path and no session there; a user keeps its path.
	 */
	char arn[AWS_CALLER_ARN_SIZE];
	char account[AWS_ACCOUNT_SIZE], name[AWS_CALLER_NAME_SIZE];
};

/* Takes any case, a path, a session of a role, and white space around it. False for any other text. */
bool aws_caller_parse(const char *arn, struct aws_caller *caller);
/* Whether `arn` is a spelling of the caller. */
bool aws_caller_is(const struct aws_caller *caller, const char *arn);
