#include "rules/aws_caller.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "rules/aws_auth.h"

#define SPACE " \t\r\n"

static const struct spelling {
	const char *service, *prefix;
	enum aws_caller_kind kind;
	/* A session follows the name. Otherwise a path may come before it. */
	bool has_session;
} spellings[] = {
	{":iam::", "role/", AWS_CALLER_ROLE, false},
	{":sts::", "assumed-role/", AWS_CALLER_ROLE, true},
	{":iam::", "user/", AWS_CALLER_USER, false},
	{":iam::", "root", AWS_CALLER_ROOT, false},
};

static bool parse_as(const struct spelling *spelling, const char *arn, struct aws_caller *caller)
{
	const char *resource = aws_auth_arn_resource(arn, spelling->service);

	if (!resource || strncasecmp(resource, spelling->prefix, strlen(spelling->prefix)) != 0)
		return false;

	const char *rest = resource + strlen(spelling->prefix), *slash = strrchr(rest, '/');
	const char *name = slash && !spelling->has_session ? slash + 1 : rest;
	const size_t length = strcspn(name, "/"), partition = strlen("arn:");

	if (length >= sizeof(caller->name) || strchr(name, '*') ||
	    (spelling->kind == AWS_CALLER_ROOT ? *rest != '\0' : length == 0))
		return false;
	caller->kind = spelling->kind;
	text_copy(caller->name, length + 1, name);
	TEXT_COPY(caller->account, resource - AWS_ACCOUNT_SIZE);
	if (caller->kind != AWS_CALLER_ROLE) {
		TEXT_COPY(caller->arn, arn);
		return true;
	}
	return snprintf(caller->arn, sizeof(caller->arn), "arn:%.*s:iam::%s:role/%s",
			(int)strcspn(arn + partition, ":"), arn + partition, caller->account,
			caller->name) < (int)sizeof(caller->arn);
}

bool aws_caller_parse(const char *arn, struct aws_caller *caller)
{
	const char *start = arn + strspn(arn, SPACE);
	const size_t length = strcspn(start, SPACE);
	char trimmed[AWS_CALLER_ARN_SIZE];

	if (length >= sizeof(trimmed) || start[length + strspn(start + length, SPACE)])
		return false;
	text_copy(trimmed, length + 1, start);
	EACH (spelling, spellings)
		if (parse_as(spelling, trimmed, caller))
			return true;
	return false;
}

bool aws_caller_is(const struct aws_caller *caller, const char *arn)
{
	struct aws_caller other;

	/* A name is unique in its account, whatever its path and case. */
	return strstr(arn, caller->account) && aws_caller_parse(arn, &other) && other.kind == caller->kind &&
	       text_equal(other.account, caller->account) && strcasecmp(other.name, caller->name) == 0;
}
