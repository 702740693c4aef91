#include "rules/quota_survey.h"

#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "rules/pod.h"
#include "rules/quota_usage.h"
#include "rules/rbac.h"

/* An object whose meaning depends on what may come later in the input. */
enum kept_type { KEPT_LIMIT_RANGE, KEPT_QUOTA, KEPT_POD, KEPT_VOLUME_CLAIM, KEPT_SERVICE };

struct kept {
	struct map_entry entry;
	enum kept_type type;
	/* What matters of it, as JSON text: a tree would take ten times the memory. NULL once it is replaced.
	 */
	char *packed;
	json_int_t copies;
	/* Another object made it, or it stands for pods yet to be made. */
	bool is_owned, is_template;
	struct origin origin;
	/* Both lie in `text`, after the key. */
	const char *kind, *name;
	char text[];
};

struct space {
	struct map_entry entry;
	bool defined, has_owned_pods;
	struct strings parents;
	struct origin origin, budget_origin;
	/* In the input's order; and by kind and name, so that a later definition replaces an earlier one. */
	struct LIST_OF(struct kept *) kept;
	struct map kept_by_name;
	struct amounts used;
	char name[];
};

static int enter(struct quota_survey *survey, const char *name, struct space **result)
{
	if ((*result = MAP_FIND(&survey->spaces, name, struct space, entry)))
		return 0;

	CLEANUP(free) struct space *space = calloc(1, sizeof(*space) + strlen(name) + 1);

	if (!space)
		return error_no_memory();
	TRY(map_add(&survey->spaces, &space->entry, memcpy(space->name, name, strlen(name) + 1)));
	*result = TAKE(space);
	return 0;
}

/* Takes `part`. */
static int keep(struct quota_survey *survey, const struct object *object, json_t *part, struct kept draft)
{
	CLEANUP(json_decref) json_t *json = part;
	const size_t size = 2 * strlen(object->kind) + strlen(object->name) + 3;
	CLEANUP(free) struct kept *kept = malloc(sizeof(*kept) + size);
	struct space *space;

	TRY(json && kept ? enter(survey, object->namespace, &space) : error_no_memory());
	*kept = draft;
	kept->origin = object->origin;
	kept->is_owned = json_array_size(JSON_AT(object->json, "metadata", "ownerReferences")) > 0;
	kept->kind = kept->text + sprintf(kept->text, "%s/%s", object->kind, object->name) + 1;
	kept->name = kept->text + strlen(object->kind) + 1;
	memcpy((char *)kept->kind, object->kind, strlen(object->kind) + 1);
	space->has_owned_pods |= kept->type == KEPT_POD && kept->is_owned && !kept->is_template;

	struct kept *earlier = MAP_FIND(&space->kept_by_name, kept->text, struct kept, entry), **slot;

	if (earlier && JSON_AT(object->json, "metadata", "name")) {
		free(TAKE(earlier->packed));
		map_remove(&space->kept_by_name, &earlier->entry);
		earlier = NULL;
	}
	if (!(slot = LIST_ADD(&space->kept)))
		return error_no_memory();
	*slot = TAKE(kept);
	/* What cannot be written, such as binary text, is reported if the object turns out to be in a tree.
	 */
	if (!((*slot)->packed = json_dumps(json, JSON_COMPACT) ?: strdup("")))
		return error_no_memory();
	return earlier ? 0 : map_add(&space->kept_by_name, &(*slot)->entry, (*slot)->text);
}

static int add_namespace(struct quota_survey *survey, const struct object *object)
{
	const json_t *label = JSON_AT(object->json, "metadata", "labels", QUOTA_PARENT_LABEL);
	struct space *space;

	if (label && !json_is_string(label) && !json_is_null(label))
		return error_set(-EINVAL,
				 "the label " QUOTA_PARENT_LABEL " is not text; put quotes around it");
	TRY(enter(survey, object->name, &space));
	space->defined = true;
	survey->has_tree |= label != NULL;
	space->origin = object->origin;
	strings_done(&space->parents);
	return json_string_length(label) ? strings_add(&space->parents, json_string_value(label)) : 0;
}

/* The controller's role names its allocated quotas. Those would say as much, but a tenant can forge one. */
static int learn_budget_name(struct quota_survey *survey, const json_t *role)
{
	const json_t *rule;
	size_t index;

	json_array_foreach (JSON_AT(role, "rules"), index, rule) {
		const char *name = json_string_value(json_array_get(JSON_AT(rule, "resourceNames"), 0));

		if (!survey->name_in_use && name && text_ends_with(name, QUOTA_ALLOCATED_SUFFIX) &&
		    !(survey->name_in_use = strndup(name, strlen(name) - strlen(QUOTA_ALLOCATED_SUFFIX))))
			return error_no_memory();
	}
	return 0;
}

static int add_quota(struct quota_survey *survey, const struct object *object)
{
	return keep(survey, object,
		    json_pack("{sO* sO*}", "hard", JSON_AT(object->json, "spec", "hard"), "used",
			      JSON_AT(object->json, "status", "used")),
		    (struct kept){.type = KEPT_QUOTA});
}

static const json_t *workload_spec(const struct object *object)
{
	return JSON_AT(object->json, "spec", "jobTemplate", "spec") ?: JSON_AT(object->json, "spec");
}

/* A DaemonSet counts once, since manifests do not say how many nodes there are. */
static json_int_t replicas_of(const struct object *object)
{
	const json_t *spec = JSON_AT(object->json, "spec");
	const json_t *count = JSON_AT(spec, "replicas") ?: JSON_AT(workload_spec(object), "parallelism");

	if (text_equal(object->kind, "PodTemplate") || json_is_true(JSON_AT(spec, "suspend")))
		return 0;
	return json_is_integer(count) ? json_integer_value(count) : 1;
}

static int add_pods(struct quota_survey *survey, const struct object *object)
{
	const bool is_template = !text_equal(object->kind, "Pod");
	const json_t *claims = JSON_AT(object->json, "spec", "volumeClaimTemplates");
	struct space *space;

	if (!survey->from_files) {
		TRY(enter(survey, object->namespace, &space));
		return is_template ? 0
				   : amounts_saturated(quota_usage_of_pod(object->json, NULL, &space->used));
	}

	CLEANUP(json_decref)
	json_t *pod = quota_usage_reduce_pod(is_template ? JSON_AT(workload_spec(object), "template")
							 : object->json);

	if (claims && json_object_set(pod, "claims", (json_t *)claims) < 0)
		return error_no_memory();
	return keep(
		survey, object, TAKE(pod),
		(struct kept){.type = KEPT_POD, .copies = replicas_of(object), .is_template = is_template});
}

int quota_survey_add(struct quota_survey *survey, const struct object *object)
{
	static const struct {
		const char *kind;
		enum kept_type type;
	} whole[] = {{"LimitRange", KEPT_LIMIT_RANGE},
		     {"PersistentVolumeClaim", KEPT_VOLUME_CLAIM},
		     {"Service", KEPT_SERVICE}};

	if (text_equal(object->group, RBAC_API_GROUP))
		return text_equal(object->kind, "ClusterRole") && text_equal(object->name, QUOTA_ROLE)
			       ? learn_budget_name(survey, object->json)
			       : 0;
	/* A cluster gives its namespaces first, and most have no tree. */
	if (object->is_patch ||
	    (!survey->from_files && !survey->has_tree && !text_equal(object->kind, "Namespace")))
		return 0;
	if (pod_is_in(object))
		return add_pods(survey, object);
	if (*object->group)
		return 0;
	if (text_equal(object->kind, "Namespace"))
		return add_namespace(survey, object);
	if (text_equal(object->kind, "ResourceQuota"))
		return add_quota(survey, object);
	EACH (each, whole)
		if (text_equal(object->kind, each->kind))
			return keep(survey, object,
				    json_pack("{s{sO*} sO* sO*}", "metadata", "annotations",
					      each->type == KEPT_VOLUME_CLAIM
						      ? JSON_AT(object->json, "metadata", "annotations")
						      : NULL,
					      "spec", JSON_AT(object->json, "spec"), "status",
					      JSON_AT(object->json, "status")),
				    (struct kept){.type = each->type, .copies = 1});
	return 0;
}

/* What one namespace's objects come to. */
struct tally {
	const char *budget_name;
	struct space *space;
	struct container_defaults defaults;
	struct amounts budget, reported;
};

static void tally_done(struct tally *tally)
{
	container_defaults_done(&tally->defaults);
	amounts_done(&tally->budget);
	amounts_done(&tally->reported);
}

static int tally_quota(struct tally *tally, const struct kept *kept, const json_t *json)
{
	CLEANUP_DONE(amounts_done) struct amounts used = {0};
	const char *suffix = text_after(kept->name, tally->budget_name);

	if (!IS_ONE_OF(suffix, "", QUOTA_ALLOCATED_SUFFIX))
		return 0;
	TRY(amounts_read_quota(&used, JSON_AT(json, "used")));
	TRY(amounts_merge(&tally->reported, AMOUNTS_MAX, &used));
	if (*suffix)
		return 0;
	tally->space->budget_origin = kept->origin;
	return amounts_read_quota(&tally->budget, JSON_AT(json, "hard"));
}

static int tally_usage(struct tally *tally, const struct kept *kept, const json_t *json)
{
	CLEANUP_DONE(amounts_done) struct amounts usage = {0};
	const json_t *claim;
	size_t index;

	/* In a dump of a cluster, the pods themselves are there. */
	if (kept->is_template && (kept->is_owned || tally->space->has_owned_pods))
		return 0;
	if (kept->copies < 0 || kept->copies > INT32_MAX)
		return error_set(-EINVAL, "the number of replicas is out of range");
	TRY(kept->type == KEPT_POD       ? quota_usage_of_pod(json, &tally->defaults, &usage)
	    : kept->type == KEPT_SERVICE ? quota_usage_of_service(json, &usage)
					 : quota_usage_of_volume_claim(json, &usage));
	json_array_foreach (JSON_AT(json, "claims"), index, claim)
		TRY(quota_usage_of_volume_claim(claim, &usage));
	LIST_EACH (amount, &usage)
		amount->value = kept->copies && amount->value > QUANTITY_LIMIT / kept->copies
					? QUANTITY_LIMIT
					: amount->value * kept->copies;
	return amounts_merge(&tally->space->used, AMOUNTS_ADD, &usage);
}

static int tally_kept(struct tally *tally, const struct kept *kept, struct unexamined_list *unexamined)
{
	CLEANUP(json_decref) json_t *json = json_loads(kept->packed, 0, NULL);
	const int result = !json ? error_set(-EINVAL, "it holds something that is not text")
			   : kept->type == KEPT_LIMIT_RANGE ? container_defaults_add(&tally->defaults, json)
			   : kept->type == KEPT_QUOTA       ? tally_quota(tally, kept, json)
							    : tally_usage(tally, kept, json);

	if (result >= 0 || result == -ENOMEM)
		return result;
	return unexamined_add(
		unexamined,
		(struct unexamined_subject){kept->kind, tally->space->name, kept->name, kept->origin, true},
		"%s %s: %s", kept->kind, kept->name, error_message());
}

static int fill(struct quota_survey *survey, struct space *space, struct unexamined_list *unexamined)
{
	CLEANUP_DONE(tally_done) struct tally tally = {.budget_name = survey->budget_name, .space = space};

	LIST_EACH (kept, &space->kept)
		if ((*kept)->packed && (*kept)->type == KEPT_LIMIT_RANGE)
			TRY(tally_kept(&tally, *kept, unexamined));
	LIST_EACH (kept, &space->kept)
		if ((*kept)->packed && (*kept)->type != KEPT_LIMIT_RANGE)
			TRY(tally_kept(&tally, *kept, unexamined));
	/* A quota's status speaks for the kinds that the input lacks. */
	TRY(amounts_merge(&space->used, AMOUNTS_KEEP, &tally.reported));
	TRY(quota_tree_set_budget(&survey->tree, space->name, &tally.budget, &tally.budget));
	return quota_tree_use(&survey->tree, space->name, AMOUNTS_ADD, &space->used);
}

static int compare_spaces(struct space *const *a, struct space *const *b)
{
	return strcmp((*a)->name, (*b)->name);
}

DEFINE_PLAIN_LIST(spaces, struct space *)

/* By name, so that children are in order and a cycle is always cut at the same link. */
static int plant(struct quota_survey *survey, struct spaces *sorted)
{
	MAP_EACH (space, &survey->spaces, struct space, entry)
		TRY(LIST_PUSH(sorted, space));
	LIST_SORT(sorted, compare_spaces);
	LIST_EACH (space, sorted)
		TRY(quota_tree_place(&survey->tree, (*space)->name, (*space)->defined, &(*space)->parents));
	return 0;
}

int quota_survey_finish(struct quota_survey *survey, struct unexamined_list *unexamined)
{
	CLEANUP_DONE(spaces_done) struct spaces sorted = {0};

	survey->budget_name = survey->budget_name ?: survey->name_in_use ?: QUOTA_BUDGET_NAME;
	if (survey->has_tree)
		TRY(plant(survey, &sorted));
	LIST_EACH (space, &sorted) {
		struct quota_node *node = quota_tree_find(&survey->tree, (*space)->name), **slot;

		if (!quota_node_is_member(node))
			continue;
		TRY(fill(survey, *space, unexamined));

		const struct quota_node *parent = quota_node_parent(node);

		if (parent && map_find(&survey->spaces, parent->name))
			continue;
		if (!(slot = LIST_ADD(&survey->tops)))
			return error_no_memory();
		*slot = node;
	}
	LIST_EACH (top, &survey->tops)
		TRY(quota_tree_sum(&survey->tree, *top));
	return 0;
}

struct origin quota_survey_origin(const struct quota_survey *survey, const char *namespace, bool of_budget)
{
	const struct space *space = MAP_FIND(&survey->spaces, namespace, struct space, entry);

	return !space ? (struct origin){0} : of_budget ? space->budget_origin : space->origin;
}

void quota_survey_done(struct quota_survey *survey)
{
	MAP_EACH (space, &survey->spaces, struct space, entry) {
		LIST_EACH (kept, &space->kept) {
			free((*kept)->packed);
			free(*kept);
		}
		LIST_DONE(&space->kept);
		map_done(&space->kept_by_name);
		strings_done(&space->parents);
		amounts_done(&space->used);
		free(space);
	}
	map_done(&survey->spaces);
	LIST_DONE(&survey->tops);
	quota_tree_done(&survey->tree);
	free(survey->name_in_use);
}
