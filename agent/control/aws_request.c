#include "control/aws_request.h"

#include "base/text.h"
#include "kube/request.h"

int aws_request_append(struct aws_request *request, const char *literal, const char *value)
{
	if (!value)
		return 0;

	CLEANUP(free) char *escaped = kube_escape(value);
	char *longer = escaped ? text_format("%s%s%s", request->text ?: "", literal, escaped) : NULL;

	if (!longer)
		return error_no_memory();
	free(TAKE_AND_SET(request->text, longer));
	return 0;
}

void aws_request_done(struct aws_request *request)
{
	free(request->text);
	*request = (struct aws_request){0};
}
