/* A review with a uid can always be answered, and a refusal that quotes it is plain text. Its object counts
 * for no less than nothing in a quota, and a pod for the same when it is reduced. */
#include "control/review_wire.h"
#include "fuzz/fuzz.h"
#include "rules/quota_state.h"
#include "rules/quota_usage.h"

static void weigh(const json_t *object, enum quota_kind kind)
{
	CLEANUP_DONE(quota_state_done) struct quota_state state = {0};
	const int result = quota_state_read(kind, object, &state);

	REQUIRE(result == 0 || result == -EINVAL || result == -ERANGE);
	LIST_EACH (amount, &state.amounts)
		REQUIRE(amount->value >= 0);
}

static void weigh_reduced(const json_t *pod)
{
	CLEANUP(json_decref) json_t *reduced = quota_usage_reduce_pod(pod);
	CLEANUP_DONE(amounts_done) struct amounts whole = {0};
	CLEANUP_DONE(amounts_done) struct amounts part = {0};

	REQUIRE(reduced);
	/* Only manifests are reduced, and their containers have no status. */
	json_object_set(JSON_AT(pod, "status"), "containerStatuses", json_null());
	json_object_set(JSON_AT(pod, "status"), "initContainerStatuses", json_null());
	if (quota_usage_of_pod(pod, NULL, &whole) == 0)
		REQUIRE(quota_usage_of_pod(reduced, NULL, &part) == 0 && amounts_equal(&whole, &part));
}

void fuzz_one(const char *text, size_t size)
{
	CLEANUP_DONE(review_wire_done) struct review_wire wire = {0};
	struct review *review = &wire.review;
	const int result = review_wire_read(&wire, text, size, false);

	REQUIRE(result == 0 ? *wire.uid : result == -EBADMSG || result == -EFBIG);
	if (!*wire.uid)
		return;
	for (enum quota_kind kind = 0; result == 0 && review->object && kind < QUOTA_KINDS; kind++)
		weigh(review->object, kind);
	if (result == 0 && review->object)
		weigh_reduced(review->object);
	review_warn(review, "%s", review->user);
	review_deny(review, "%s/%s", review->namespace, review->name);

	CLEANUP(free) char *written = OUTPUT_OF(out, review_wire_write(&wire, out));
	CLEANUP(json_decref) json_t *answer = json_loads(written, 0, NULL);

	REQUIRE(json_is_false(JSON_AT(answer, "response", "allowed")));
	REQUIRE(result < 0 ||
		json_equal(JSON_AT(answer, "response", "uid"), JSON_AT(wire.document, "request", "uid")));
	fuzz_require_plain(strdup(JSON_TEXT(answer, "response", "status", "message")));
}
