#include "control/review_wire.h"

#include <string.h>

#include "base/text.h"
#include "kube/framing.h"

#define API_VERSION "admission.k8s.io/v1"

enum { FORBIDDEN = 403, TOO_MANY_REQUESTS = 429, TREE_BUDGET = 24 << 20 };

static const char *const operations[] = {"CREATE", "UPDATE", "DELETE", "CONNECT"};

struct reading {
	struct kube_framer framer;
	struct review_wire *wire;
};

const char *review_operation_name(enum review_operation operation)
{
	return operations[operation];
}

static int on_frame(struct kube_framer *framer, char *text, size_t size)
{
	struct review_wire *wire = CONTAINER_OF(framer, struct reading, framer)->wire;

	if (framer->state.abridged || kube_framer_cost(framer, size) > TREE_BUDGET)
		return -EFBIG;
	return wire->document ? -EBADMSG : kube_frame_parse(text, size, &wire->document);
}

static int parse(struct review_wire *wire, const char *text, size_t size)
{
	struct reading reading = {{.frame = on_frame, .memory_budget = TREE_BUDGET}, wire};
	const int result =
		kube_framer_feed(&reading.framer, text, size) ?: kube_framer_finish(&reading.framer, NULL);

	kube_framer_done(&reading.framer);
	return result;
}

/* The API server takes an HTTP error for a failed call, which some webhooks let pass. A refusal must quote
 * the uid, and that comes before anything that a user wrote. */
static void salvage_uid(struct review_wire *wire, const char *text)
{
	static const char key[] = "\"request\":{\"uid\":\"";
	const char *start = strstr(text, key);
	const size_t length = start ? strspn(start + strlen(key), "0123456789abcdef-") : 0;

	if (length > 0 && length < sizeof(wire->uid))
		text_copy(wire->uid, length + 1, start + strlen(key));
}

static const json_t *object_at(const json_t *request, const char *key)
{
	return json_is_object(JSON_AT(request, key)) ? JSON_AT(request, key) : NULL;
}

int review_wire_read(struct review_wire *wire, const char *text, size_t size, bool cut)
{
	const int parsed = cut ? -EFBIG : parse(wire, text, size);
	const json_t *request = JSON_AT(wire->document, "request");

	wire->review = (struct review){
		.group = JSON_TEXT_OR_EMPTY(request, "resource", "group"),
		.resource = JSON_TEXT_OR_EMPTY(request, "resource", "resource"),
		.subresource = JSON_TEXT_OR_EMPTY(request, "subResource"),
		.namespace = JSON_TEXT_OR_EMPTY(request, "namespace"),
		.name = JSON_TEXT_OR_EMPTY(request, "name"),
		.user = JSON_TEXT_OR_EMPTY(request, "userInfo", "username"),
		.user_info = object_at(request, "userInfo"),
		.object = object_at(request, "object"),
		.old_object = object_at(request, "oldObject"),
		.dry_run = json_is_true(JSON_AT(request, "dryRun")),
	};
	if (parsed < 0) {
		salvage_uid(wire, text);
		return parsed == -EFBIG ? error_set(-EFBIG, "the request is too large to review")
					: error_set(-EBADMSG, "the review is not one JSON object");
	}
	if (json_string_length(JSON_AT(request, "uid")) < sizeof(wire->uid))
		TEXT_COPY(wire->uid, JSON_TEXT(request, "uid"));
	if (!*wire->uid || !text_equal(JSON_TEXT(wire->document, "apiVersion"), API_VERSION) ||
	    !text_equal(JSON_TEXT(wire->document, "kind"), "AdmissionReview"))
		return error_set(-EBADMSG,
				 "this is no AdmissionReview of " API_VERSION " with a request.uid");
	EACH (name, operations) {
		wire->review.operation = (enum review_operation)(name - operations);
		if (text_equal(*name, JSON_TEXT(request, "operation")) && *wire->review.resource &&
		    (wire->review.operation == REVIEW_DELETE || wire->review.object))
			return 0;
	}
	return error_set(-EBADMSG, "the review lacks its operation, resource or object");
}

/* Tenants' text ends up on administrators' terminals. */
static char *take_printable(char *taken)
{
	CLEANUP(free) char *text = taken;

	return text ? text_printable(text) : NULL;
}

static void refuse(struct review *review, int code, char *reason)
{
	struct review_wire *wire = CONTAINER_OF(review, struct review_wire, review);

	wire->refusal = code;
	free(TAKE_AND_SET(wire->reason, reason));
}

void review_deny(struct review *review, const char *reason, ...)
{
	refuse(review, FORBIDDEN, take_printable(TEXT_FORMAT_ARGUMENTS(reason)));
}

void review_deny_for_now(struct review *review, const char *reason, ...)
{
	refuse(review, TOO_MANY_REQUESTS, take_printable(TEXT_FORMAT_ARGUMENTS(reason)));
}

void review_warn(struct review *review, const char *warning, ...)
{
	CLEANUP(free) char *text = take_printable(TEXT_FORMAT_ARGUMENTS(warning));

	if (!text || strings_add(&CONTAINER_OF(review, struct review_wire, review)->warnings, text) < 0)
		refuse(review, TOO_MANY_REQUESTS, NULL);
}

static json_t *make_status(const struct review_wire *wire)
{
	const char *message = wire->reason ?: "out of memory";

	if (wire->refusal == FORBIDDEN)
		return json_pack("{si ss ss}", "code", FORBIDDEN, "reason", "Forbidden", "message", message);
	return json_pack("{si ss ss s{si}}", "code", TOO_MANY_REQUESTS, "reason", "TooManyRequests",
			 "message", message, "details", "retryAfterSeconds", 1);
}

int review_wire_write(const struct review_wire *wire, FILE *out)
{
	CLEANUP(json_decref) json_t *warnings = json_array();

	LIST_EACH (warning, &wire->warnings)
		if (json_array_append_new(warnings, json_string(*warning)) < 0)
			return error_no_memory();

	CLEANUP(json_decref)
	json_t *answer = json_pack("{ss ss s{ss sb sO so*}}", "apiVersion", API_VERSION, "kind",
				   "AdmissionReview", "response", "uid", wire->uid, "allowed", !wire->refusal,
				   "warnings", warnings, "status", wire->refusal ? make_status(wire) : NULL);

	return json_dumpf(answer, out, JSON_COMPACT) < 0 ? error_no_memory() : 0;
}

void review_wire_done(struct review_wire *wire)
{
	json_decref(wire->document);
	free(wire->reason);
	strings_done(&wire->warnings);
}
