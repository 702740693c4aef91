#include "guard/ledger.h"

#include <string.h>

#include "base/bisect.h"
#include "base/clock.h"
#include "base/text.h"

_Static_assert((int)LAYER_FENCE == PF_LAYER_FENCE && (int)OUTCOME_WOULD_DENY == PF_WOULD_DENY,
	       "the same indexes");

static int compare_tallies(const struct pf_tally *a, const struct pf_tally *b)
{
	return memcmp(&a->source, &b->source, sizeof(a->source));
}

static int compare_owners(const struct owner_record *a, const struct owner_record *b)
{
	return memcmp(&a->source, &b->source, sizeof(a->source));
}

static int compare_accounts(const struct account *a, const struct account *b)
{
	return strcmp(a->owner.uid, b->owner.uid);
}

int accounts_read(const struct maps *maps, struct accounts *accounts)
{
	CLEANUP_DONE(tallies_done) struct tallies tallies = {0};
	CLEANUP_DONE(owner_records_done) struct owner_records owners = {0};

	/* Tallies first: a source has its owner before it can send. */
	TRY(MAPS_LIST(maps, MAP_TALLIES, &tallies));
	TRY(MAPS_LIST(maps, MAP_OWNERS, &owners));
	LIST_SORT(&tallies, compare_tallies);
	LIST_SORT(&owners, compare_owners);
	for (size_t t = 0, o = 0; t < tallies.count || o < owners.count;) {
		const int order = t == tallies.count ? 1
				  : o == owners.count
					  ? -1
					  : memcmp(&tallies.items[t].source, &owners.items[o].source,
						   sizeof(struct pf_source));
		struct account *account = LIST_ADD(accounts);

		if (!account)
			return error_no_memory();
		if (order <= 0)
			*account = (struct account){
				{.source = tallies.items[t].source}, tallies.items[t].counts, true};
		if (order >= 0)
			account->owner = owners.items[o++];
		t += order <= 0;
	}
	LIST_SORT(accounts, compare_accounts);
	return 0;
}

static void add_accounts(struct pf_counts *sum, const struct accounts *accounts, const char *uid)
{
	size_t low = LIST_FIRST_NOT_BELOW(accounts, account, strcmp(account->owner.uid, uid) < 0);

	/* A pending source shows nowhere yet: it could not be taken back from nobody. */
	for (; low < accounts->count && text_equal(accounts->items[low].owner.uid, uid); low++)
		if (!accounts->items[low].owner.pending_ms)
			counts_add(sum, &accounts->items[low].counts);
}

struct pf_counts accounts_of_pod(const struct accounts *accounts, const struct pod_record *pod)
{
	struct pf_counts sum = pod->inherited;

	add_accounts(&sum, accounts, pod->identity.uid);
	return sum;
}

struct pf_counts accounts_of_nobody(const struct accounts *accounts, const struct node_record *node)
{
	struct pf_counts sum = node->unattributed;

	add_accounts(&sum, accounts, "");
	return sum;
}

int ledger_prepare(const struct maps *maps)
{
	struct pf_tally spare = {0};

	return MAPS_GET(maps, MAP_TALLIES, &spare.source, &spare)
		       ? 0
		       : MAPS_PUT(maps, MAP_TALLIES, &spare.source, &spare);
}

int ledger_assign(const struct maps *maps, struct pf_source source, const char *uid)
{
	struct owner_record owner = {.source = source};

	TEXT_COPY(owner.uid, uid);
	return MAPS_PUT(maps, MAP_OWNERS, &source, &owner);
}

void ledger_close(const struct maps *maps, const struct pf_source *source)
{
	MAPS_DELETE(maps, MAP_TALLIES, source);
	MAPS_DELETE(maps, MAP_OWNERS, source);
}

static struct pod_identity workload_of(const struct pod_identity *identity)
{
	struct pod_identity workload = *identity;

	memset(workload.uid, 0, sizeof(workload.uid));
	if (workload.workload[0])
		memset(workload.name, 0, sizeof(workload.name));
	return workload;
}

/* A namespace makes room at its own cost if it can, so that one tenant cannot erase the others' past. */
static int forget_oldest(const struct maps *maps, const char *namespace)
{
	CLEANUP_DONE(history_records_done) struct history_records all = {0};
	const struct history_record *oldest = NULL, *oldest_own = NULL;

	TRY(MAPS_LIST(maps, MAP_HISTORY, &all));
	LIST_EACH (record, &all) {
		const struct history_record **rival =
			text_equal(record->latest.namespace, namespace) ? &oldest_own : &oldest;

		if (!*rival || record->counts.last.time_ns < (*rival)->counts.last.time_ns)
			*rival = record;
	}
	oldest = oldest_own ?: oldest;
	if (oldest) {
		const struct pod_identity key = workload_of(&oldest->latest);

		MAPS_DELETE(maps, MAP_HISTORY, &key);
	}
	return 0;
}

int ledger_archive(const struct maps *maps, const struct pod_identity *identity,
		   const struct pf_counts *counts)
{
	const struct pod_identity key = workload_of(identity);
	struct history_record record = {0};

	MAPS_GET(maps, MAP_HISTORY, &key, &record);
	record.latest = *identity;
	counts_add(&record.counts, counts);

	const int status = MAPS_PUT(maps, MAP_HISTORY, &key, &record);

	if (status != -E2BIG)
		return status;
	TRY(forget_oldest(maps, identity->namespace));
	return MAPS_PUT(maps, MAP_HISTORY, &key, &record);
}

int ledger_sweep(const struct maps *maps, struct node_record *node, int64_t idle_ms)
{
	CLEANUP_DONE(accounts_done) struct accounts accounts = {0};
	const int64_t now = clock_monotonic_ms();

	TRY(accounts_read(maps, &accounts));
	LIST_EACH (account, &accounts) {
		const struct pf_source *source = &account->owner.source;
		struct pod_record pod;

		if (account->owner.uid[0] && !MAPS_GET(maps, MAP_PODS, &account->owner.uid, &pod)) {
			MAPS_DELETE(maps, MAP_ROLES, &source->cgroup);
			ledger_close(maps, source);
		} else if (!account->owner.uid[0] && !account->owner.pending_ms &&
			   (source->cgroup || source->ifindex) &&
			   now - (int64_t)(account->counts.last.time_ns / NS_PER_MS) > idle_ms) {
			counts_add(&node->unattributed, &account->counts);
			TRY(MAPS_PUT(maps, MAP_NODE, ONLY_ENTRY, node));
			ledger_close(maps, source);
		}
	}
	return 0;
}

void counts_add(struct pf_counts *sum, const struct pf_counts *more)
{
	const struct pf_attempt *newer = more->last.time_ns > sum->last.time_ns ? &more->last : &sum->last;
	const struct pf_attempt *older = newer == &sum->last ? &more->last : &sum->last;
	struct pf_attempt last = *newer;

	for (size_t outcome = 0; outcome < PF_OUTCOME_COUNT; outcome++)
		for (size_t layer = 0; layer < PF_LAYER_COUNT; layer++)
			sum->stopped[outcome][layer] += more->stopped[outcome][layer];
	sum->admitted += more->admitted;
	if (!last.process[0])
		memcpy(last.process, older->process, sizeof(last.process));
	sum->last = last;
}

bool counts_any(const struct pf_counts *counts)
{
	return counts->last.time_ns != 0;
}

struct attempt attempt_from_kernel(const struct pf_attempt *from)
{
	struct attempt attempt = {.destination.ports = {ntohs(from->port)}};

	if (from->time_ns)
		attempt.wall_ms =
			clock_wall_ms() - (clock_monotonic_ms() - (int64_t)(from->time_ns / NS_PER_MS));
	memcpy(&attempt.destination.address, &from->address, sizeof(from->address));
	memcpy(attempt.process, from->process, sizeof(from->process));
	return attempt;
}

struct usage usage_from_counts(const struct pf_counts *counts)
{
	struct usage usage = {.admitted = counts->admitted, .last = attempt_from_kernel(&counts->last)};

	memcpy(usage.stopped, counts->stopped, sizeof(usage.stopped));
	return usage;
}
