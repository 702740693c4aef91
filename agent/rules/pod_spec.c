#include "rules/pod_spec.h"

#include "base/list.h"

const json_t *pod_spec_container(const json_t *spec, size_t index)
{
	static const char *const lists[] = {"containers", "initContainers", "ephemeralContainers"};

	EACH (key, lists) {
		const json_t *list = json_object_get(spec, *key);

		if (index < json_array_size(list))
			return json_array_get(list, index);
		index -= json_array_size(list);
	}
	return NULL;
}

const char *pod_spec_handler_host(const json_t *container, size_t index)
{
	static const char *const handlers[POD_HANDLER_COUNT / 2][3] = {
		{"livenessProbe"},          {"readinessProbe"},       {"startupProbe"},
		{"lifecycle", "postStart"}, {"lifecycle", "preStop"},
	};
	const char *host = JSON_TEXT(json_at(container, handlers[index / 2]),
				     index % 2 ? "tcpSocket" : "httpGet", "host");

	return host && *host ? host : NULL;
}
