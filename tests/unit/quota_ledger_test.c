/* Random trees and operations against a plain model of the cluster. SEED draws others. */
#include "rules/quota_ledger.h"

#include "base/text.h"
#include "unit/rules_input.h"

enum { SPACES = 7, RESOURCES = 2, PODS = 3, NONE = -1, STEPS = 150, WORLDS = 120, PENDING = 6 };
/* Each namespace has these objects. */
enum { SPACE, BUDGET, FIRST_POD, OBJECTS = FIRST_POD + PODS };

static const char *const resources[RESOURCES] = {"pods", "requests.cpu"};
static const char *const space_names[SPACES] = {"a", "b", "c", "d", "e", "f", "g"};
static const char *const object_names[OBJECTS] = {"", QUOTA_BUDGET_NAME, "x", "y", "z"};

/* A version of 0 is an object that does not exist. */
struct value {
	uint64_t version, uid;
	int parent, amounts[RESOURCES];
};

struct cluster {
	struct value objects[SPACES][OBJECTS];
};

struct change {
	int space, object;
	bool deletes;
	/* Its version is the one that it replaces. */
	struct value value;
	int64_t serial;
};

struct changes LIST_OF(struct change);

struct world {
	unsigned short seed[3];
	struct cluster cluster;
	struct quota_ledger ledger;
	/* Admitted and not yet stored; and by watch, stored and not yet seen. */
	struct changes pending, unseen[FIRST_POD + 1];
	uint64_t serial;
	size_t admitted, refused;
};

static void append(struct changes *changes, struct change change)
{
	struct change *slot = LIST_ADD(changes);

	if (!slot)
		abort();
	*slot = change;
}

static int draw(struct world *world, int limit)
{
	return (int)(nrand48(world->seed) % limit);
}

/* ---- the model */

static int parent_of(const struct cluster *cluster, int space)
{
	return cluster->objects[space][SPACE].version ? cluster->objects[space][SPACE].parent : NONE;
}

static int budget_of(const struct cluster *cluster, int space, int resource)
{
	return cluster->objects[space][BUDGET].version ? cluster->objects[space][BUDGET].amounts[resource]
						       : NONE;
}

/* What runs in the subtree; with `slices`, a child counts for its budget if that is more. */
static int total(const struct cluster *cluster, int space, int resource, bool slices)
{
	int sum = 0;

	for (int pod = FIRST_POD; pod < OBJECTS; pod++)
		sum += cluster->objects[space][pod].version ? cluster->objects[space][pod].amounts[resource]
							    : 0;
	for (int child = 0; child < SPACES; child++)
		if (parent_of(cluster, child) == space)
			sum += (int)quantity_max(total(cluster, child, resource, slices),
						 slices ? budget_of(cluster, child, resource) : 0);
	return sum;
}

static bool has_cycle(const struct cluster *cluster)
{
	for (int space = 0; space < SPACES; space++)
		for (int above = space, steps = 0; above != NONE; above = parent_of(cluster, above))
			if (steps++ > SPACES)
				return true;
	return false;
}

/* Whether some subtree is past its budget, and holds more than it did `before`, which may be NULL. */
static bool overdraws(const struct cluster *after, const struct cluster *before)
{
	for (int each = 0; each < SPACES * RESOURCES * 2; each++) {
		const int space = each % SPACES, resource = each / SPACES % RESOURCES;
		const bool slices = each >= SPACES * RESOURCES;
		const int budget = budget_of(after, space, resource),
			  sum = total(after, space, resource, slices);

		if (budget != NONE && sum > budget &&
		    (!before || sum > total(before, space, resource, slices)))
			return true;
	}
	return false;
}

/* ---- the ledger's view of it */

static struct quota_key key_of(const struct change *change)
{
	const char *space = space_names[change->space];

	return change->object == SPACE
		       ? (struct quota_key){QUOTA_NAMESPACE, space, space}
		       : (struct quota_key){change->object == BUDGET ? QUOTA_BUDGET : QUOTA_POD, space,
					    object_names[change->object]};
}

static struct quota_state state_of(const struct change *change)
{
	const struct value *value = &change->value;
	struct quota_state state = {.version = value->version};

	snprintf(state.uid, sizeof(state.uid), "%llu", (unsigned long long)value->uid);
	if (change->object == SPACE && value->parent != NONE)
		state.parent = strdup(space_names[value->parent]);
	for (int resource = 0; change->object != SPACE && !change->deletes && resource < RESOURCES;
	     resource++)
		if (value->amounts[resource] != NONE)
			assert_ok(amounts_put(&state.amounts, AMOUNTS_REPLACE, resources[resource],
					      value->amounts[resource] * QUANTITY_ONE));
	return state;
}

static struct change draw_change(struct world *world)
{
	struct change change = {draw(world, SPACES), draw(world, OBJECTS),
				.serial = (int64_t)++world->serial};

	if (!world->cluster.objects[change.space][SPACE].version)
		change.object = SPACE;
	change.value = world->cluster.objects[change.space][change.object];
	change.deletes = change.value.version && change.object != SPACE && draw(world, 4) == 0;
	change.value.uid = change.value.version ? change.value.uid : world->serial;
	change.value.parent = draw(world, SPACES + 1) - 1;
	for (int resource = 0; resource < RESOURCES; resource++)
		change.value.amounts[resource] = change.object != BUDGET ? draw(world, 4)
						 : draw(world, 3)        ? draw(world, 16)
									 : NONE;
	return change;
}

static int judge(struct world *world, const struct change *change)
{
	CLEANUP_DONE(quota_state_done) struct quota_state state = state_of(change);
	const int verdict = quota_ledger_judge(&world->ledger, key_of(change), &state);

	world->admitted += verdict == 0;
	world->refused += verdict == -EDQUOT;
	return verdict;
}

static void observe(struct world *world, const struct change *change)
{
	CLEANUP_DONE(quota_state_done) struct quota_state state = state_of(change);

	assert_ok(quota_ledger_observe(&world->ledger, key_of(change), change->deletes ? NULL : &state));
}

static void apply(struct world *world, struct cluster *cluster, struct change *change)
{
	change->value.version = change->deletes ? 0 : ++world->serial;
	cluster->objects[change->space][change->object] = change->value;
}

/* ---- one at a time, with budgets lowered at will */

static void step_in_turn(struct world *world)
{
	struct change change = draw_change(world);
	struct cluster after = world->cluster;
	const int verdict = judge(world, &change), parent = change.value.parent;

	apply(world, &after, &change);
	if (change.object == SPACE &&
	    (has_cycle(&after) || (parent != NONE && !after.objects[parent][SPACE].version))) {
		assert_true(verdict == -ELOOP || verdict == -ENOENT);
		return;
	}
	assert_int_equal(verdict, overdraws(&after, &world->cluster) ? -EDQUOT : 0);
	if (verdict == 0) {
		world->cluster = after;
		observe(world, &change);
	}
}

/* ---- at once: stored late, in any order or never, and seen later still */

/* Lowering a budget below what is under it is allowed, and is the one way to overdraw it. */
static bool lowers_too_far(struct world *world, const struct change *change)
{
	struct quota_node *node = quota_tree_find(&world->ledger.worst, space_names[change->space]);

	if (change->object != BUDGET || change->deletes || !node)
		return false;
	assert_ok(quota_tree_sum(&world->ledger.worst, node));
	for (int resource = 0; resource < RESOURCES; resource++)
		if (change->value.amounts[resource] != NONE &&
		    change->value.amounts[resource] * QUANTITY_ONE <
			    amounts_get(&node->sums.taken, resources[resource]))
			return true;
	return false;
}

static void propose(struct world *world)
{
	const struct change change = draw_change(world);
	CLEANUP_DONE(quota_state_done) struct quota_state state = state_of(&change);
	struct quota_ledger *ledger = &world->ledger;

	if (lowers_too_far(world, &change) || judge(world, &change) < 0)
		return;
	assert_int_equal(quota_ledger_reserve(ledger, key_of(&change), &state), 1);
	ledger->reservations.items[ledger->reservations.count - 1].made_ms = change.serial;
	append(&world->pending, change);
}

static void conclude(struct world *world, struct change *slot)
{
	struct change change = *slot;

	LIST_REMOVE(&world->pending, slot);
	if (draw(world, 5) &&
	    world->cluster.objects[change.space][change.object].version == change.value.version) {
		apply(world, &world->cluster, &change);
		append(&world->unseen[quantity_min(change.object, FIRST_POD)], change);
		assert_false(has_cycle(&world->cluster));
		assert_false(overdraws(&world->cluster, NULL));
		return;
	}
	LIST_EACH (reservation, &world->ledger.reservations)
		if (reservation->made_ms == change.serial) {
			assert_ok(quota_ledger_release(&world->ledger, reservation));
			return;
		}
}

static void deliver(struct world *world, int watch)
{
	struct changes *unseen = &world->unseen[watch];

	if (unseen->count == 0)
		return;
	observe(world, unseen->items);
	memmove(unseen->items, unseen->items + 1, --unseen->count * sizeof(*unseen->items));
}

static void step_at_once(struct world *world)
{
	if (world->pending.count < PENDING)
		propose(world);
	if (world->pending.count > (size_t)draw(world, PENDING))
		conclude(world, &world->pending.items[draw(world, (int)world->pending.count)]);
	for (int watch = 0; watch <= FIRST_POD; watch++)
		if (draw(world, 2))
			deliver(world, watch);
}

/* When all has settled, nothing is left reserved, and both trees say what the model does. */
static void settle(struct world *world)
{
	while (world->pending.count)
		conclude(world, world->pending.items);
	for (int watch = 0; watch <= FIRST_POD; watch++) {
		while (world->unseen[watch].count)
			deliver(world, watch);
		LIST_DONE(&world->unseen[watch]);
	}
	LIST_DONE(&world->pending);
	assert_int_equal(world->ledger.reservations.count, 0);
	for (int each = 0; each < 2 * SPACES; each++) {
		struct quota_tree *tree = each < SPACES ? &world->ledger.stored : &world->ledger.worst;
		struct quota_node *node = quota_tree_find(tree, space_names[each % SPACES]);

		for (int resource = 0; node && resource < RESOURCES; resource++) {
			assert_ok(quota_tree_sum(tree, node));
			assert_true(amounts_get(&node->sums.taken, resources[resource]) ==
				    total(&world->cluster, each % SPACES, resource, true) * QUANTITY_ONE);
		}
	}
	quota_ledger_done(&world->ledger);
}

static void run_worlds(void (*step)(struct world *world))
{
	const unsigned short seed = (unsigned short)strtoul(getenv("SEED") ?: "8", NULL, 10);
	size_t admitted = 0, refused = 0;

	for (int number = 0; number < WORLDS; number++) {
		struct world world = {.seed = {7, (unsigned short)number, seed}};

		for (int steps = 0; steps < STEPS; steps++)
			step(&world);
		settle(&world);
		admitted += world.admitted;
		refused += world.refused;
	}
	assert_in_range(admitted, WORLDS * STEPS / 4, WORLDS * STEPS);
	assert_in_range(refused, WORLDS * STEPS / 20, WORLDS * STEPS);
}

static void exactly_what_would_overdraw_a_subtree_is_refused(void **state)
{
	(void)state;
	run_worlds(step_in_turn);
}

static void no_outcome_of_what_was_admitted_overdraws_a_subtree(void **state)
{
	(void)state;
	run_worlds(step_at_once);
}

static void a_pod_on_a_lost_node_stops_counting_after_its_grace(void **state)
{
	CLEANUP_DONE(quota_ledger_done) struct quota_ledger ledger = {0};
	CLEANUP_DONE(quota_state_done) struct quota_state pod = {0};
	CLEANUP(json_decref)
	json_t *json = YAML(
		"{metadata: {deletionTimestamp: '1970-01-01T00:01:00Z', deletionGracePeriodSeconds: 30}}");

	(void)state;
	assert_ok(quota_state_read(QUOTA_POD, json, &pod));
	assert_ok(quota_ledger_observe(&ledger, (struct quota_key){QUOTA_POD, "a", "x"}, &pod));
	assert_ok(quota_ledger_age(&ledger, 89000));
	assert_non_null(amounts_find(&quota_tree_find(&ledger.worst, "a")->used, "pods"));
	assert_ok(quota_ledger_age(&ledger, 91000));
	assert_null(amounts_find(&quota_tree_find(&ledger.worst, "a")->used, "pods"));
}

static void a_container_that_is_resized_counts_for_its_larger_size(void **state)
{
	CLEANUP_DONE(quota_state_done) struct quota_state pod = {0};
	CLEANUP(json_decref)
	json_t *json = YAML("{spec: {containers: [{name: a, resources: {requests: {cpu: 1}}},"
			    "  {name: b, resources: {requests: {cpu: 20}}}]},"
			    " status: {containerStatuses: [{name: b, resources: {requests: {cpu: 10}}},"
			    "  {name: a, resources: {requests: {cpu: 2}}}]}}");

	(void)state;
	assert_ok(quota_state_read(QUOTA_POD, json, &pod));
	assert_string_equal(AMOUNT_TEXT("cpu", amounts_get(&pod.amounts, "requests.cpu")), "22");
}

static void a_pod_with_too_many_resources_counts_for_the_limit(void **state)
{
	CLEANUP_DONE(quota_state_done) struct quota_state pod = {0};
	CLEANUP(json_decref) json_t *json = YAML("{spec: {resources: {requests: {}}}}");

	(void)state;
	for (int i = 0; i < 257; i++)
		json_object_set_new(JSON_AT(json, "spec", "resources", "requests"), PHRASE("a/%d", i),
				    json_integer(0));
	assert_fails(quota_state_read(QUOTA_POD, json, &pod), -ERANGE, "limit of 256 resources");
	assert_true(amounts_get(&pod.amounts, "requests.cpu") == QUANTITY_LIMIT);
	assert_true(amounts_get(&pod.amounts, "pods") == QUANTITY_ONE);
}

static void a_claim_counts_for_its_storage_whatever_else_it_asks(void **state)
{
	CLEANUP_DONE(quota_state_done) struct quota_state claim = {0};
	CLEANUP(json_decref)
	json_t *json = YAML("{spec: {resources: {requests: {other: -1, storage: 1500m}}}}");

	(void)state;
	assert_ok(quota_state_read(QUOTA_VOLUME_CLAIM, json, &claim));
	assert_true(amounts_get(&claim.amounts, "requests.storage") == 2 * QUANTITY_ONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exactly_what_would_overdraw_a_subtree_is_refused),
		cmocka_unit_test(no_outcome_of_what_was_admitted_overdraws_a_subtree),
		cmocka_unit_test(a_pod_on_a_lost_node_stops_counting_after_its_grace),
		cmocka_unit_test(a_container_that_is_resized_counts_for_its_larger_size),
		cmocka_unit_test(a_claim_counts_for_its_storage_whatever_else_it_asks),
		cmocka_unit_test(a_pod_with_too_many_resources_counts_for_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
