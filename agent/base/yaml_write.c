#include "base/yaml_write.h"

#include <stdbool.h>
#include <string.h>
#include <yaml.h>

#include "base/text.h"

static bool emit_scalar(yaml_emitter_t *emitter, const char *text, yaml_scalar_style_t style)
{
	yaml_event_t event;

	return text &&
	       yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, 1, 1, style) &&
	       yaml_emitter_emit(emitter, &event);
}

static bool emit_pairs(yaml_emitter_t *emitter, const json_t *object)
{
	const json_t *value;
	const char *key;

	json_object_foreach ((json_t *)object, key, value)
		if (!emit_scalar(emitter, key, YAML_ANY_SCALAR_STYLE) ||
		    !emit_scalar(emitter, json_string_value(value), YAML_DOUBLE_QUOTED_SCALAR_STYLE))
			return false;
	return true;
}

int yaml_format_flat(const json_t *object, char **line)
{
	CLEANUP_DONE(text_stream_done) struct text_stream stream = {0};
	CLEANUP_DONE(yaml_emitter_delete) yaml_emitter_t emitter = {0};
	yaml_event_t event;

	TRY(yaml_emitter_initialize(&emitter) ? text_stream_open(&stream) : error_no_memory());
	yaml_emitter_set_output_file(&emitter, stream.out);
	yaml_emitter_set_width(&emitter, -1);
#define EMIT(made) ((made) && yaml_emitter_emit(&emitter, &event))
	if (!EMIT(yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING)) ||
	    !EMIT(yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1)) ||
	    !EMIT(yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_FLOW_MAPPING_STYLE)) ||
	    !emit_pairs(&emitter, object) || !EMIT(yaml_mapping_end_event_initialize(&event)) ||
	    !EMIT(yaml_document_end_event_initialize(&event, 1)) || !yaml_emitter_flush(&emitter))
		return error_set(-EINVAL, "cannot write YAML: %s", emitter.problem ?: "a value is not text");
	TRY(text_stream_finish(&stream));
	*line = TAKE(stream.text);
	return 0;
}
