#include "rules/quota_state.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "rules/quota_tree.h"
#include "rules/quota_usage.h"

static int read_namespace(const json_t *object, struct quota_state *state)
{
	const char *parent = JSON_TEXT_OR_EMPTY(object, "metadata", "labels", QUOTA_PARENT_LABEL);

	return !*parent || (state->parent = strdup(parent)) ? 0 : error_no_memory();
}

static int read_budget(const json_t *object, struct quota_state *state)
{
	return amounts_read_quota(&state->amounts, JSON_AT(object, "spec", "hard"));
}

static int read_counts(const json_t *object, struct quota_state *state)
{
	CLEANUP_DONE(amounts_done) struct amounts used = {0};

	TRY(amounts_saturated(amounts_read_quota(&used, JSON_AT(object, "status", "used"))));
	LIST_EACH (amount, &used)
		if (!quota_usage_covers(amount->resource))
			TRY(amounts_put(&state->amounts, AMOUNTS_ADD, amount->resource, amount->value));
	return 0;
}

static int read_pod(const json_t *object, struct quota_state *state)
{
	const char *deleted = JSON_TEXT(object, "metadata", "deletionTimestamp");
	const json_int_t grace =
		json_integer_value(JSON_AT(object, "metadata", "deletionGracePeriodSeconds"));

	if (deleted && grace >= 0 && grace <= INT32_MAX && clock_parse_time(deleted, &state->ends_ms) == 0)
		state->ends_ms += grace * MS_PER_SECOND;
	return quota_usage_of_pod(object, NULL, &state->amounts);
}

static int read_volume_claim(const json_t *object, struct quota_state *state)
{
	return quota_usage_of_volume_claim(object, &state->amounts);
}

static int read_service(const json_t *object, struct quota_state *state)
{
	return quota_usage_of_service(object, &state->amounts);
}

static const struct {
	const char *name, *resource;
	int (*read)(const json_t *object, struct quota_state *state);
} kinds[QUOTA_KINDS] = {
	[QUOTA_NAMESPACE] = {"namespace", "namespaces", read_namespace},
	[QUOTA_BUDGET] = {"budget", "resourcequotas", read_budget},
	[QUOTA_COUNTS] = {"counts", "resourcequotas", read_counts},
	[QUOTA_POD] = {"pod", "pods", read_pod},
	[QUOTA_VOLUME_CLAIM] = {"claim", "persistentvolumeclaims", read_volume_claim},
	[QUOTA_SERVICE] = {"service", "services", read_service},
};

const char *quota_kind_resource(enum quota_kind kind)
{
	return kinds[kind].resource;
}

const char *quota_kind_name(enum quota_kind kind)
{
	return kinds[kind].name;
}

int quota_state_read(enum quota_kind kind, const json_t *object, struct quota_state *state)
{
	const json_t *metadata = JSON_AT(object, "metadata");

	TEXT_COPY(state->uid, JSON_TEXT(metadata, "uid"));
	state->version = strtoull(JSON_TEXT_OR_EMPTY(metadata, "resourceVersion"), NULL, 10);
	state->terminating = JSON_TEXT(metadata, "deletionTimestamp") != NULL;
	return kinds[kind].read(object, state);
}

int quota_state_copy(struct quota_state *to, const struct quota_state *from)
{
	*to = *from;
	to->amounts = (struct amounts){0};
	if (from->parent && !(to->parent = strdup(from->parent)))
		return error_no_memory();
	return amounts_merge(&to->amounts, AMOUNTS_REPLACE, &from->amounts);
}

void quota_state_done(struct quota_state *state)
{
	amounts_done(&state->amounts);
	free(state->parent);
	*state = (struct quota_state){0};
}

/* An update that loses a race goes through admission again, so any later version ends the first proposal. */
bool quota_state_settles(const struct quota_state *stored, const struct quota_state *proposal)
{
	return proposal->version ? stored->version > proposal->version
				 : text_equal(stored->uid, proposal->uid);
}
