/* An answer from AWS gives the same fields however its bytes are split. */
#include "control/aws_xml.h"
#include "fuzz/fuzz.h"

static int pick_fields(const char *at, const char *end, bool in_pieces, json_t **picked)
{
	static const char *const fields[] = {"iamInstanceProfile/arn", "DescribeInstancesResponse/nextToken",
					     NULL};
	CLEANUP(aws_xml_free) struct aws_xml *xml = NULL;

	TRY(aws_xml_new(fields, &xml));
	for (size_t piece; at < end; at += piece) {
		piece = in_pieces ? fuzz_piece(at, end) : (size_t)(end - at);
		TRY(aws_xml_feed(xml, at, piece));
	}
	return aws_xml_finish(xml, picked);
}

void fuzz_one(const char *text, size_t size)
{
	CLEANUP(json_decref) json_t *whole = NULL;
	CLEANUP(json_decref) json_t *pieces = NULL;

	REQUIRE(pick_fields(text, text + size, false, &whole) != -ENOMEM);
	REQUIRE(pick_fields(text, text + size, true, &pieces) != -ENOMEM);
	REQUIRE(!whole || !pieces || (JSON_TEXT(whole, "root") && json_equal(whole, pieces)));
}
