#include "guard/roster.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
#include "base/text.h"
#include "guard/ledger.h"
#include "model/verify_names.h"

#define PASS_LINK "pass"

/* How long a pod that only the API server knows is waited for. */
enum { EXPECTED_MS = 300 * MS_PER_SECOND };

struct pod {
	struct map_entry entry;
	struct pod_record record;
	/* It is pinned from its first cgroup until it retires. */
	bool pinned, unsaved, has_logs;
	size_t cgroup_count;
	int64_t learned_ms;
};

struct pod_cgroup {
	struct map_entry entry;
	struct pod *pod;
	uint64_t id;
	/* What was last given to it, unless `program_id` is 0. */
	enum pf_role role;
	uint32_t program_id;
	bool seen;
	char path[];
};

struct roster {
	const struct store *store;
	const struct maps *maps;
	const struct policy *policy;
	struct program pass;
	/* By UID, and by path. */
	struct map pods, cgroups;
};

DEFINE_CLEANUP(struct roster, roster_free)

static int find_or_add(struct roster *roster, const char *uid, struct pod **result)
{
	*result = MAP_FIND(&roster->pods, uid, struct pod, entry);
	if (*result)
		return 0;

	CLEANUP(free) struct pod *pod = calloc(1, sizeof(*pod));

	if (!pod)
		return error_no_memory();
	TEXT_COPY(pod->record.identity.uid, uid);
	TRY(map_add(&roster->pods, &pod->entry, pod->record.identity.uid));
	*result = TAKE(pod);
	return 0;
}

static int save(const struct roster *roster, struct pod *pod)
{
	if (!pod->pinned || !pod->unsaved)
		return 0;
	TRY(MAPS_PUT(roster->maps, MAP_PODS, &pod->record.identity.uid, &pod->record));
	pod->unsaved = false;
	return 0;
}

static struct link_name pass_link(const struct roster *roster, uint64_t cgroup)
{
	return (struct link_name){roster->store->links, PASS_LINK, cgroup};
}

static enum pf_role role_for(const struct roster *roster, const struct pod *pod)
{
	static const enum pf_role roles[VERDICT_COUNT] = {[VERDICT_GUARDED] = PF_ROLE_GUARDED,
							  [VERDICT_OBSERVED] = PF_ROLE_OBSERVED,
							  [VERDICT_EXEMPT] = PF_ROLE_EXEMPT};

	return roles[pod_decide(roster->policy, &pod->record.identity, pod->record.contested).verdict];
}

static int apply(const struct roster *roster, struct pod_cgroup *cgroup)
{
	const uint32_t role = role_for(roster, cgroup->pod);
	const bool passes = role != PF_ROLE_GUARDED && roster->policy->mode != POLICY_DISABLED;
	const struct link_name link = pass_link(roster, cgroup->id);

	if (cgroup->program_id == roster->pass.id && cgroup->role == role &&
	    (!passes || link_is_on_cgroup(link)))
		return 0;
	/* The pass comes before the role and goes after it, so that a connection that is allowed can be made.
	 */
	if (passes)
		TRY(link_keep_on_cgroup(link, cgroup->path, BPF_CGROUP_INET_EGRESS, roster->pass));
	TRY(MAPS_PUT(roster->maps, MAP_ROLES, &cgroup->id, &role));
	if (!passes)
		TRY(link_remove(link));
	cgroup->role = role;
	cgroup->program_id = roster->pass.id;
	return 0;
}

/* A cgroup that went while it was being handled is no failure. */
static int apply_unless_gone(const struct roster *roster, struct pod_cgroup *cgroup)
{
	const int status = apply(roster, cgroup);

	return status == -ENOENT && access(cgroup->path, F_OK) < 0 ? 0 : status;
}

static int update(const struct roster *roster, struct pod *pod)
{
	if (!pod->unsaved)
		return 0;
	if (pod->cgroup_count)
		MAP_EACH (cgroup, &roster->cgroups, struct pod_cgroup, entry)
			if (cgroup->pod == pod)
				TRY(apply_unless_gone(roster, cgroup));
	return save(roster, pod);
}

static int mark_ended(const struct roster *roster, struct pod *pod)
{
	if (!pod->pinned || pod->cgroup_count || pod->record.ended_ms)
		return 0;
	pod->record.ended_ms = clock_monotonic_ms();
	pod->unsaved = true;
	return save(roster, pod);
}

/* Its role stays until the pod retires, for the last segments of its connections. */
static int drop_cgroup(struct roster *roster, struct pod_cgroup *gone)
{
	CLEANUP(free) const struct pod_cgroup *cgroup = gone;

	map_remove(&roster->cgroups, &cgroup->entry);
	cgroup->pod->cgroup_count--;
	TRY(link_remove(pass_link(roster, cgroup->id)));
	return mark_ended(roster, cgroup->pod);
}

static int add_cgroup(struct roster *roster, const char *path, const char *uid, uint64_t id,
		      struct pod_cgroup **result)
{
	CLEANUP(free) struct pod_cgroup *cgroup = calloc(1, sizeof(*cgroup) + strlen(path) + 1);

	if (!cgroup)
		return error_no_memory();
	cgroup->id = id;
	memcpy(cgroup->path, path, strlen(path) + 1);
	TRY(find_or_add(roster, uid, &cgroup->pod));
	TRY(map_add(&roster->cgroups, &cgroup->entry, cgroup->path));
	cgroup->pod->cgroup_count++;
	cgroup->pod->record.ended_ms = 0;
	cgroup->pod->pinned = cgroup->pod->unsaved = true;
	*result = TAKE(cgroup);
	return 0;
}

int roster_cgroup_seen(struct roster *roster, const char *path, const char *uid)
{
	struct pod_cgroup *cgroup = MAP_FIND(&roster->cgroups, path, struct pod_cgroup, entry);
	struct stat status;

	if (stat(path, &status) < 0)
		return errno == ENOENT ? 0 : error_errno("%s", path);
	if (cgroup && cgroup->id != status.st_ino)
		TRY(drop_cgroup(roster, TAKE(cgroup)));
	if (!cgroup)
		TRY(add_cgroup(roster, path, uid, status.st_ino, &cgroup));
	cgroup->seen = true;

	/* A full map of records must not keep a pod from its role. */
	const bool is_new = !cgroup->program_id;
	const int saved =
		save(roster, cgroup->pod)
			?: is_new ? ledger_assign(roster->maps, (struct pf_source){.cgroup = cgroup->id}, uid)
				  : 0;

	return apply_unless_gone(roster, cgroup) ?: saved;
}

int roster_cgroup_gone(struct roster *roster, const char *path)
{
	struct pod_cgroup *cgroup = MAP_FIND(&roster->cgroups, path, struct pod_cgroup, entry);

	/* The event may be older than a scan that found the cgroup made anew. */
	return cgroup && access(path, F_OK) < 0 ? drop_cgroup(roster, cgroup) : 0;
}

static bool has_name(const struct pod *pod, const char *namespace, const char *name)
{
	return text_equal(pod->record.identity.namespace, namespace) &&
	       text_equal(pod->record.identity.name, name);
}

/* The first name stays. A second one means that one of them is forged, so neither is believed. */
static void claim(struct pod *pod, const char *namespace, const char *name)
{
	struct pod_identity *identity = &pod->record.identity;

	if (!identity->name[0]) {
		TEXT_COPY(identity->namespace, namespace);
		TEXT_COPY(identity->name, name);
		pod->unsaved = true;
	} else if (!has_name(pod, namespace, name) && !pod->record.contested) {
		log_warn("two names claim one pod, which is therefore guarded", "uid", identity->uid,
			 "namespace", identity->namespace, "pod", identity->name, "other_namespace",
			 namespace, "other_pod", name);
		pod->record.contested = pod->unsaved = true;
	}
}

int roster_logs_seen(struct roster *roster, const struct pod_identity *identity)
{
	struct pod *pod;

	TRY(find_or_add(roster, identity->uid, &pod));
	pod->has_logs = true;
	claim(pod, identity->namespace, identity->name);
	return update(roster, pod);
}

void roster_logs_gone(struct roster *roster, const struct pod_identity *identity)
{
	struct pod *pod = MAP_FIND(&roster->pods, identity->uid, struct pod, entry);

	if (pod)
		pod->has_logs = false;
}

int roster_learn(struct roster *roster, const struct pod_facts *facts)
{
	struct pod *pod;

	TRY(find_or_add(roster, facts->uid, &pod));
	pod->learned_ms = clock_monotonic_ms();
	/* A static pod's UID has no dashes. Anyone can make a mirror pod that claims it, so that claim is
	 * void. */
	if (strchr(facts->uid, '-'))
		claim(pod, facts->namespace, facts->name);
	if (has_name(pod, facts->namespace, facts->name)) {
		struct pod_identity *identity = &pod->record.identity, before = *identity;

		TEXT_COPY(identity->service_account, facts->service_account);
		TEXT_COPY(identity->workload, facts->workload);
		pod->unsaved |= memcmp(&before, identity, sizeof(before)) != 0;
	}
	return update(roster, pod);
}

void roster_set_rules(struct roster *roster, const struct policy *policy, struct program pass)
{
	roster->policy = policy;
	roster->pass = pass;
}

void roster_begin_scan(struct roster *roster)
{
	MAP_EACH (cgroup, &roster->cgroups, struct pod_cgroup, entry)
		cgroup->seen = false;
	MAP_EACH (pod, &roster->pods, struct pod, entry)
		pod->has_logs = false;
}

int roster_end_scan(struct roster *roster)
{
	CLEANUP_DONE(link_numbers_done) struct link_numbers pins = {0};

	MAP_EACH (cgroup, &roster->cgroups, struct pod_cgroup, entry)
		if (!cgroup->seen)
			TRY(drop_cgroup(roster, cgroup));
	/* The rest is for pods that ended while no agent ran. */
	MAP_EACH (pod, &roster->pods, struct pod, entry)
		TRY(mark_ended(roster, pod));
	TRY(links_list(roster->store->links, PASS_LINK, &pins));
	LIST_EACH (id, &pins) {
		bool live = false;

		MAP_EACH (cgroup, &roster->cgroups, struct pod_cgroup, entry)
			live |= cgroup->id == *id;
		if (!live)
			TRY(link_remove(pass_link(roster, *id)));
	}
	return 0;
}

static struct pod *find_namesake(const struct roster *roster, const struct pod *pod)
{
	MAP_EACH (other, &roster->pods, struct pod, entry)
		if (other != pod && other->pinned && other->record.identity.name[0] &&
		    has_name(other, pod->record.identity.namespace, pod->record.identity.name))
			return other;
	return NULL;
}

/* A scheduled verify would in time push every tenant out of the history. */
static bool is_probe(const struct roster *roster, const struct pod *pod)
{
	const struct pod_identity *identity = &pod->record.identity;

	return verify_owns_pod(identity->namespace, identity->name,
			       pod_decide(roster->policy, identity, pod->record.contested).verdict ==
				       VERDICT_EXEMPT);
}

/* Pods of one name share a series, which must not fall when the older one retires. */
static int retire(const struct roster *roster, struct pod *pod, const struct accounts *accounts)
{
	const struct pf_counts counts = accounts_of_pod(accounts, &pod->record);
	struct pod *heir = counts_any(&counts) ? find_namesake(roster, pod) : NULL;

	if (heir) {
		counts_add(&heir->record.inherited, &counts);
		heir->unsaved = true;
		TRY(save(roster, heir));
	} else if (counts_any(&counts) && !is_probe(roster, pod)) {
		TRY(ledger_archive(roster->maps, &pod->record.identity, &counts));
	}
	MAPS_DELETE(roster->maps, MAP_PODS, &pod->record.identity.uid);
	pod->record.inherited = (struct pf_counts){0};
	pod->pinned = false;
	return 0;
}

int roster_retire(struct roster *roster, int64_t keep_ms)
{
	CLEANUP_DONE(accounts_done) struct accounts accounts = {0};
	const int64_t now = clock_monotonic_ms();

	MAP_EACH (pod, &roster->pods, struct pod, entry) {
		if (pod->pinned && pod->record.ended_ms && now - pod->record.ended_ms >= keep_ms) {
			if (!accounts.count)
				TRY(accounts_read(roster->maps, &accounts));
			TRY(retire(roster, pod, &accounts));
		}
		if (!pod->pinned && !pod->has_logs &&
		    (!pod->learned_ms || now - pod->learned_ms > EXPECTED_MS)) {
			map_remove(&roster->pods, &pod->entry);
			free(pod);
		}
	}
	return 0;
}

int roster_new(const struct store *store, const struct maps *maps, struct roster **result)
{
	CLEANUP(roster_free) struct roster *roster = calloc(1, sizeof(*roster));
	CLEANUP_DONE(pod_records_done) struct pod_records records = {0};

	if (!roster)
		return error_no_memory();
	*roster = (struct roster){.store = store, .maps = maps};
	TRY(MAPS_LIST(maps, MAP_PODS, &records));
	LIST_EACH (record, &records) {
		struct pod *pod;

		TRY(find_or_add(roster, record->identity.uid, &pod));
		pod->record = *record;
		pod->pinned = true;
	}
	*result = TAKE(roster);
	return 0;
}

void roster_free(struct roster *roster)
{
	if (!roster)
		return;
	MAP_EACH (cgroup, &roster->cgroups, struct pod_cgroup, entry)
		free(cgroup);
	MAP_EACH (pod, &roster->pods, struct pod, entry)
		free(pod);
	map_done(&roster->cgroups);
	map_done(&roster->pods);
	free(roster);
}
