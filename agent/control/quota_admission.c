#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "control/quota_proposal.h"

enum {
	TICK_MS = 50,
	/* A refusal may rest on news that a watch has yet to bring, so it is held back: briefly as a rule,
	 * and longer while there is a sign of that. */
	GRACE_MS = 150,
	PATIENCE_MS = 3000,
	/* Below the webhooks' timeout. */
	DEADLINE_MS = 12000,
};

enum progress { FINISHED, WAITING };

struct quota_request {
	struct quota_feature *feature;
	struct review *review;
	struct quota_proposal proposal;
	int64_t arrived_ms;
	/* When a refusal was first held back, and when it first made way for a write; or 0. */
	int64_t refused_ms, yielded_ms;
	/* It is reserved, and waits for the journal to reach `revision`. */
	bool admitted;
	uint64_t revision;
	/* The SubjectAccessReview for the last of `asked`. Those before it were granted. */
	struct kube_call call;
	struct strings asked;
	enum { ACCESS_GRANTED, ACCESS_REFUSED, ACCESS_UNKNOWN } access;
};

static void free_request(struct quota_request *request)
{
	kube_call_cancel(&request->call);
	quota_proposal_done(&request->proposal);
	strings_done(&request->asked);
	free(request);
}

DEFINE_CLEANUP(struct quota_request, free_request)

static void on_access(struct kube_call *call, int result, struct kube_response *response)
{
	struct quota_request *request = CONTAINER_OF(call, struct quota_request, call);
	CLEANUP(json_decref) json_t *answer = NULL;

	if (result < 0 || kube_response_json(response, &answer) < 0)
		request->access = ACCESS_UNKNOWN;
	else if (!json_is_true(JSON_AT(answer, "status", "allowed")))
		request->access = ACCESS_REFUSED;
	quota_admission_wake(request->feature);
}

/* Who may hand out rights in a namespace administers it: the stock role admin may, and edit may not. */
static int ask_access(struct quota_request *request, const char *namespace)
{
	const json_t *user = request->review->user_info;
	CLEANUP(json_decref)
	json_t *question =
		json_pack("{s{ss sO* sO* sO* s{ss ss ss ss}}}", "spec", "user", request->review->user, "uid",
			  JSON_AT(user, "uid"), "groups", JSON_AT(user, "groups"), "extra",
			  JSON_AT(user, "extra"), "resourceAttributes", "namespace", namespace, "verb",
			  "create", "group", "rbac.authorization.k8s.io", "resource", "rolebindings");

	TRY(question ? strings_add(&request->asked, namespace) : error_no_memory());
	request->call.done = on_access;
	TRY(kube_call_start(
		request->feature->context->client, &request->call,
		&(struct kube_request){.method = "POST",
				       .path = "/apis/authorization.k8s.io/v1/subjectaccessreviews",
				       .json = question}));
	return WAITING;
}

static int authorize(struct quota_request *request)
{
	CLEANUP_DONE(strings_done) struct strings needed = {0};
	const char *action = "";

	if (request->call.transfer)
		return WAITING;
	TRY(quota_proposal_authorities(request->feature->term, &request->proposal, &needed, &action));
	LIST_EACH (namespace, &needed) {
		if (request->access == ACCESS_UNKNOWN)
			return error_set(-EBUSY, "the API server did not say what the user may do");
		if (request->access == ACCESS_GRANTED && !strings_contain(&request->asked, *namespace))
			return ask_access(request, *namespace);
		if (request->access == ACCESS_REFUSED)
			return error_set(
				-EACCES,
				"to %s takes authority over the parent \"%s\": %s may not create RoleBindings there",
				action, request->asked.items[request->asked.count - 1],
				request->review->user);
	}
	return FINISHED;
}

/* Whether a change that came before the request is about to be settled. */
static bool follows_a_change(const struct quota_request *request, int64_t now_ms)
{
	LIST_EACH (reservation, &request->feature->term->ledger.reservations)
		if (reservation->record->key.kind <= QUOTA_BUDGET &&
		    reservation->made_ms <= request->refused_ms &&
		    now_ms - reservation->made_ms < PATIENCE_MS)
			return true;
	return false;
}

static int hold_back(struct quota_request *request, int refusal)
{
	const int64_t now_ms = clock_monotonic_ms();

	if (refusal == -ENOMEM)
		return refusal;
	request->refused_ms = request->refused_ms ?: now_ms;

	const bool patient = refusal == -EAGAIN || refusal == -ENOENT || follows_a_change(request, now_ms);

	return now_ms - request->refused_ms < (patient ? PATIENCE_MS : GRACE_MS) ? WAITING : refusal;
}

static int admit(struct quota_request *request)
{
	struct quota_term *term = request->feature->term;
	const struct quota_proposal *proposal = &request->proposal;

	if (TRY(authorize(request)) == WAITING)
		return WAITING;

	const int verdict = quota_proposal_judge(term, proposal);

	if (verdict < 0)
		return hold_back(request, verdict);
	if (request->review->dry_run)
		return FINISHED;
	if (proposal->key.kind > QUOTA_BUDGET && quota_allocator_is_writing(term, proposal->key.namespace)) {
		request->yielded_ms = request->yielded_ms ?: clock_monotonic_ms();
		if (clock_monotonic_ms() - request->yielded_ms < QUOTA_TURN_MS)
			return WAITING;
	}
	TRY(quota_journal_reserve(term, proposal->key, &proposal->new));
	if (proposal->key.kind > QUOTA_BUDGET)
		quota_allocator_note_charge(term, proposal->key);
	request->admitted = true;
	request->revision = term->ledger.revision;
	return WAITING;
}

/* An error is a refusal. */
static int advance(struct quota_request *request)
{
	struct quota_term *term = request->feature->term;

	if (clock_monotonic_ms() - request->arrived_ms > DEADLINE_MS)
		return error_set(-EBUSY, "the controller could not decide in time");
	if (!quota_term_is_ready(term))
		return WAITING;
	if (!request->admitted)
		return admit(request);
	if (request->proposal.key.kind == QUOTA_NAMESPACE && !TRY(quota_roots_are_published(term)))
		return WAITING;
	return term->journal.written < request->revision ? WAITING : FINISHED;
}

static void finish(struct quota_request *request, int result)
{
	struct quota_feature *feature = request->feature;
	struct review *review = request->review;

	feature->refusals += result < 0;
	if (result == -EAGAIN || result == -EBUSY || result == -ENOMEM)
		review_deny_for_now(review, "%s", error_message());
	else if (result < 0)
		review_deny(review, "%s", error_message());
	if (result == -ENOMEM)
		quota_term_check(feature->term, result);
	free_request(request);
	review_finish(review, 0);
}

static void on_advance(struct loop_timer *timer)
{
	struct quota_feature *feature = CONTAINER_OF(timer, struct quota_feature, advance);
	size_t kept = 0;

	for (size_t index = 0; index < feature->requests.count; index++) {
		struct quota_request *request = feature->requests.items[index];
		const int progress = advance(request);

		if (progress == WAITING)
			feature->requests.items[kept++] = request;
		else
			finish(request, progress);
	}
	feature->requests.count = kept;
	if (kept > 0 && !timer->running)
		loop_timer_start(feature->context->loop, timer, TICK_MS);
}

void quota_admission_wake(struct quota_feature *feature)
{
	feature->advance.expired = on_advance;
	if (feature->requests.count)
		loop_timer_start(feature->context->loop, &feature->advance, 0);
}

int quota_admission_review(struct feature *base, struct review *review)
{
	struct quota_feature *feature = CONTAINER_OF(base, struct quota_feature, feature);
	CLEANUP(free_request) struct quota_request *request = calloc(1, sizeof(*request));

	if (!request)
		return error_no_memory();
	*request = (struct quota_request){
		.feature = feature, .review = review, .arrived_ms = clock_monotonic_ms()};

	const int matters = quota_proposal_read(feature, review, &request->proposal);

	if (matters < 0) {
		feature->refusals++;
		review_deny(review, "%s", error_message());
	}
	if (matters <= 0)
		return 0;
	TRY(LIST_PUSH(&feature->requests, TAKE(request)));
	review_defer(review);
	quota_admission_wake(feature);
	return 0;
}

void quota_admission_reset(struct quota_feature *feature)
{
	LIST_EACH (request, &feature->requests)
		(*request)->admitted = false;
}

void quota_admission_done(struct quota_feature *feature)
{
	loop_timer_stop(feature->context->loop, &feature->advance);
	LIST_EACH (request, &feature->requests)
		free_request(*request);
	LIST_DONE(&feature->requests);
}
