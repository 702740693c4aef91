#include "model/object.h"

#include "base/text.h"

const json_t *object_true_condition(const json_t *json, const char *type)
{
	const json_t *condition = json_find(JSON_AT(json, "status", "conditions"), "type", type);

	return text_equal(JSON_TEXT(condition, "status"), "True") ? condition : NULL;
}

bool object_is_labelled_ours(const json_t *json)
{
	return text_equal(JSON_TEXT(json, "metadata", "labels", APP_NAME_LABEL), "podfence");
}

const char *object_serverless_node(const json_t *node)
{
	const json_t *labels = JSON_AT(node, "metadata", "labels");

	if (text_equal(JSON_TEXT(labels, "eks.amazonaws.com/compute-type"), "fargate"))
		return "a Fargate node";
	return text_equal(JSON_TEXT(labels, "type"), "virtual-kubelet") ? "a virtual node" : NULL;
}
