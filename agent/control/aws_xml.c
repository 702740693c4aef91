#include "control/aws_xml.h"

#include <expat.h>
#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "kube/buffer.h"

enum { PATH_LIMIT = 1024, VALUE_LIMIT = 16384, VALUES_LIMIT = 4096 };

struct aws_xml {
	XML_Parser parser;
	const char *const *fields;
	json_t *picked;
	/* "/Root/Child/Name" */
	struct kube_buffer path;
	/* The field that is open, or NULL, and its text so far. */
	const char *field;
	struct kube_buffer text;
	int result;
};

static const char *find_field(const char *const fields[], const struct kube_buffer *path)
{
	for (; *fields; fields++)
		if (text_ends_with(path->bytes, *fields) &&
		    path->bytes[path->size - strlen(*fields) - 1] == '/')
			return *fields;
	return NULL;
}

static int open_element(struct aws_xml *xml, const char *name)
{
	static const char *const error_fields[] = {"Error/Code", "Error/Message", NULL};

	if (!xml->path.size && json_object_set_new(xml->picked, "root", json_string(name)) < 0)
		return error_no_memory();
	TRY(kube_buffer_append(&xml->path, "/", 1, PATH_LIMIT));
	TRY(kube_buffer_append(&xml->path, name, strlen(name), PATH_LIMIT));
	xml->field = find_field(xml->fields, &xml->path) ?: find_field(error_fields, &xml->path);
	xml->text.size = 0;
	return 0;
}

static int close_element(struct aws_xml *xml, const char *name)
{
	const char *field = TAKE(xml->field);

	xml->path.size -= strlen(name) + 1;
	if (!field || !xml->text.size)
		return 0;

	json_t *values = json_object_get(xml->picked, field);

	if (words_in_json(values, xml->text.bytes))
		return 0;
	if (json_array_size(values) == VALUES_LIMIT)
		return error_set(-EFBIG, "more than %d values of %s", VALUES_LIMIT, field);
	if ((!values && json_object_set_new(xml->picked, field, values = json_array()) < 0) ||
	    json_array_append_new(values, json_string(xml->text.bytes)) < 0)
		return error_no_memory();
	return 0;
}

static void note_result(struct aws_xml *xml, int result)
{
	if ((xml->result = result) < 0)
		XML_StopParser(xml->parser, XML_FALSE);
}

static void on_open(void *context, const char *name, const char **attributes)
{
	struct aws_xml *xml = context;

	(void)attributes;
	note_result(xml, xml->result ?: open_element(xml, name));
}

static void on_close(void *context, const char *name)
{
	struct aws_xml *xml = context;

	note_result(xml, xml->result ?: close_element(xml, name));
}

static void on_text(void *context, const char *text, int size)
{
	struct aws_xml *xml = context;

	if (xml->field)
		note_result(xml,
			    xml->result ?: kube_buffer_append(&xml->text, text, (size_t)size, VALUE_LIMIT));
}

int aws_xml_new(const char *const fields[], struct aws_xml **xml)
{
	CLEANUP(aws_xml_free) struct aws_xml *made = calloc(1, sizeof(*made));

	if (!made || !(made->picked = json_object()) || !(made->parser = XML_ParserCreate(NULL)))
		return error_no_memory();
	made->fields = fields;
	XML_SetUserData(made->parser, made);
	XML_SetElementHandler(made->parser, on_open, on_close);
	XML_SetCharacterDataHandler(made->parser, on_text);
	*xml = TAKE(made);
	return 0;
}

void aws_xml_free(struct aws_xml *xml)
{
	if (!xml)
		return;
	XML_ParserFree(xml->parser);
	json_decref(xml->picked);
	kube_buffer_done(&xml->path);
	kube_buffer_done(&xml->text);
	free(xml);
}

static int parse(struct aws_xml *xml, const char *bytes, size_t size, bool is_last)
{
	if (XML_Parse(xml->parser, bytes, (int)size, is_last) == XML_STATUS_OK)
		return 0;
	if (xml->result < 0)
		return error_wrap(xml->result, "in the answer's XML");
	return error_set(-EINVAL, "the answer is not XML: %s",
			 XML_ErrorString(XML_GetErrorCode(xml->parser)));
}

int aws_xml_feed(struct aws_xml *xml, const char *bytes, size_t size)
{
	return parse(xml, bytes, size, false);
}

int aws_xml_finish(struct aws_xml *xml, json_t **picked)
{
	TRY(parse(xml, "", 0, true));
	*picked = json_incref(xml->picked);
	return 0;
}

const char *aws_xml_first(const json_t *picked, const char *field)
{
	return json_string_value(json_array_get(json_object_get(picked, field), 0));
}
