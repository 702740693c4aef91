#include "rules/pod.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "base/words.h"
#include "model/destination.h"

/* Longer than any name that the API server takes. What a tenant wrote beyond it is cut. */
enum { NAME_SIZE = 256, SCHEDULE_DIGITS = 8, HASH_DIGITS = 32 };

static const struct pod_kind {
	const char *group, *kind;
	const char *path[5];
	/* What its controller adds to the object's name to make a pod's. */
	const char *suffix;
} pod_kinds[] = {
	{"", "Pod", {NULL}, ""},
	{"", "PodTemplate", {"template"}, "-xxxxx"},
	{"", "ReplicationController", {"spec", "template"}, "-xxxxx"},
	{"apps", "ReplicaSet", {"spec", "template"}, "-xxxxx"},
	{"apps", "Deployment", {"spec", "template"}, "-xxxxxxxxxx-xxxxx"},
	{"apps", "StatefulSet", {"spec", "template"}, "-0"},
	{"apps", "DaemonSet", {"spec", "template"}, "-xxxxx"},
	{"batch", "Job", {"spec", "template"}, "-xxxxx"},
	{"batch", "CronJob", {"spec", "jobTemplate", "spec", "template"}, "-00000000-xxxxx"},
};

/* Such as a Rollout, a CloneSet or a Knative Service. */
static const struct pod_kind custom_kind = {.path = {"spec", "template"}, .suffix = "-xxxxx"};

struct workload {
	const char *kind;
	char name[NAME_SIZE];
};

static const struct pod_kind *find_kind(const char *kind)
{
	EACH (known, pod_kinds)
		if (text_equal(known->kind, kind))
			return known;
	return &custom_kind;
}

static const json_t *find_template(const struct pod_kind *kind, const json_t *json)
{
	return kind->path[0] ? json_at(json, kind->path) : json;
}

bool pod_kind_is_known(const char *group, const char *kind)
{
	return text_equal(find_kind(kind)->group, group);
}

bool pod_is_in(const struct object *object)
{
	const json_t *spec = JSON_AT(find_template(find_kind(object->kind), object->json), "spec");

	if (pod_kind_is_known(object->group, object->kind))
		return spec || !object->is_patch;
	return json_is_array(JSON_AT(spec, "containers"));
}

static const json_t *find_controller(const json_t *metadata)
{
	const json_t *owners = JSON_AT(metadata, "ownerReferences"), *owner;
	size_t index;

	json_array_foreach (owners, index, owner)
		if (json_is_true(JSON_AT(owner, "controller")) &&
		    !text_equal(JSON_TEXT(owner, "kind"), "Node"))
			return owner;
	return NULL;
}

/* Minutes since 1970, from 2020 on: a date such as 20270102 is less. */
static bool is_scheduled_minute(const char *suffix)
{
	return strlen(suffix) == SCHEDULE_DIGITS && !suffix[strspn(suffix, "0123456789")] &&
	       strcmp(suffix, "26297280") >= 0;
}

/* The owner's owner is read from the name that its controller gave it, which spares watching ReplicaSets and
 * Jobs: the template's hash, or the scheduled minute. */
static const char *find_grand_owner(const char *kind, const char *suffix, const json_t *labels)
{
	if (text_equal(kind, "Job"))
		return is_scheduled_minute(suffix) ? "CronJob" : NULL;
	if (!text_equal(kind, "ReplicaSet"))
		return NULL;
	if (text_equal(suffix, JSON_TEXT(labels, "pod-template-hash")))
		return "Deployment";
	return text_equal(suffix, JSON_TEXT(labels, "rollouts-pod-template-hash")) ? "Rollout" : NULL;
}

static struct workload find_workload(const char *kind, const char *name, const json_t *metadata)
{
	const json_t *owner = find_controller(metadata);
	struct workload workload = {.kind = kind};

	/* An operator's Deployment stays the workload, since its pods cannot name the operator's object. */
	if (owner && (text_equal(kind, "Pod") ||
		      (IS_ONE_OF(kind, "ReplicaSet", "Job") &&
		       IS_ONE_OF(JSON_TEXT(owner, "kind"), "Deployment", "Rollout", "CronJob")))) {
		workload.kind = JSON_TEXT_OR_EMPTY(owner, "kind");
		name = JSON_TEXT(owner, "name");
	}
	TEXT_COPY(workload.name, name);

	char *dash = strrchr(workload.name, '-');
	const char *grand_owner =
		dash && text_equal(kind, "Pod")
			? find_grand_owner(workload.kind, dash + 1, JSON_AT(metadata, "labels"))
			: NULL;

	if (grand_owner) {
		workload.kind = grand_owner;
		*dash = '\0';
	}
	return workload;
}

static bool has_finished(const char *kind, const json_t *json)
{
	const json_t *replicas = JSON_AT(json, "spec", "replicas");

	if (text_equal(kind, "Job"))
		return object_true_condition(json, "Complete") || object_true_condition(json, "Failed");
	if (text_equal(kind, "ReplicaSet"))
		return replicas && json_integer_value(replicas) == 0 &&
		       find_controller(JSON_AT(json, "metadata"));
	return text_equal(kind, "Pod") &&
	       IS_ONE_OF(JSON_TEXT(json, "status", "phase"), "Succeeded", "Failed");
}

static void read_addresses(struct pod_facts *facts, const json_t *json)
{
	const json_t *addresses = JSON_AT(json, "status", "podIPs"), *address;
	size_t index;

	json_array_foreach (addresses, index, address)
		if (facts->address_count < POD_ADDRESS_LIMIT &&
		    address_parse(JSON_TEXT_OR_EMPTY(address, "ip"),
				  &facts->addresses[facts->address_count]) == 0)
			facts->address_count++;
}

/* Of a text's copy. A cut falls between UTF-8 characters. */
static size_t packed_size(const char *text)
{
	size_t length = text ? strnlen(text, 2 * NAME_SIZE) : 0;

	while (length > 0 && (text[length] & 0xc0) == 0x80)
		length--;
	return text ? length + 1 : 0;
}

/* Copies a draft, and the text that it points to, into one block. */
static int pack(struct pod draft, struct pod **result)
{
	const char **texts[] = {
		&draft.facts.uid,         &draft.facts.namespace,
		&draft.facts.name,        &draft.facts.service_account,
		&draft.facts.workload,    &draft.workload_kind,
		&draft.workload_name,     &draft.node,
		&draft.powers.capability, &draft.powers.host_path,
		&draft.powers.network,    &draft.powers.probe_host,
	};
	size_t size = sizeof(draft);

	EACH (text, texts)
		size += packed_size(**text);

	struct pod *pod = malloc(size);

	if (!pod)
		return error_no_memory();

	char *space = (char *)(pod + 1);

	EACH (text, texts) {
		if (!**text)
			continue;
		size = packed_size(**text);
		text_copy(space, size, **text);
		**text = space;
		space += size;
	}
	*pod = draft;
	*result = pod;
	return 0;
}

/* A static pod goes by its config hash. Tenants can write the annotation too, so it counts only in the hash's
 * own form, which no other pod's UID has. */
static const char *kubelet_uid(const json_t *metadata)
{
	const char *hash = JSON_TEXT_OR_EMPTY(metadata, "annotations", "kubernetes.io/config.mirror");

	return strlen(hash) == HASH_DIGITS && strspn(hash, "0123456789abcdef") == HASH_DIGITS
		       ? hash
		       : JSON_TEXT_OR_EMPTY(metadata, "uid");
}

static const char *first_given(const char *text, const char *fallback)
{
	return text && *text ? text : fallback;
}

int pod_reduce(const char *kind, const json_t *json, const char *namespace, struct pod **pod)
{
	const json_t *metadata = JSON_AT(json, "metadata"), *template = find_template(find_kind(kind), json);
	const json_t *spec = JSON_AT(template, "spec"), *labels = JSON_AT(template, "metadata", "labels");
	const char *name = JSON_TEXT(metadata, "name") ?: JSON_TEXT_OR_EMPTY(metadata, "generateName");
	const struct workload workload = find_workload(kind, name, metadata);
	const bool is_pod = text_equal(kind, "Pod");
	char pod_name[2 * NAME_SIZE], workload_text[2 * NAME_SIZE];

	if (!json_is_object(spec))
		return error_set(-EINVAL, "the %s has no pod spec", kind);
	snprintf(pod_name, sizeof(pod_name), "%s%s", name, find_kind(kind)->suffix);
	snprintf(workload_text, sizeof(workload_text), "%s/%s", workload.kind, workload.name);

	struct pod draft = {
		.facts.uid = is_pod ? kubelet_uid(metadata) : "",
		.facts.namespace = first_given(JSON_TEXT(metadata, "namespace"), namespace ?: ""),
		.facts.name = pod_name,
		.facts.service_account =
			first_given(JSON_TEXT(spec, "serviceAccountName"),
				    first_given(JSON_TEXT(spec, "serviceAccount"), "default")),
		.facts.workload = workload_text,
		.workload_kind = workload.kind,
		.workload_name = workload.name,
		.node = JSON_TEXT_OR_EMPTY(spec, "nodeName"),
		.security = pod_security_examine(template),
		.powers = pod_powers_examine(template),
		.is_template = !is_pod,
		.ready = is_pod && object_true_condition(json, "Ready"),
		.finished = has_finished(kind, json),
		.labelled_agent = object_is_labelled_ours(template) &&
				  text_equal(JSON_TEXT(labels, APP_COMPONENT_LABEL), "agent"),
	};

	if (!draft.finished && !draft.powers.host_network)
		read_addresses(&draft.facts, json);
	return pack(draft, pod);
}
