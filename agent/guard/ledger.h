/* Joins the programs' tallies, which know cgroups and devices, to pods. No total that it gives goes back. */
#pragma once

#include "guard/maps.h"

/* A source that has a tally, an owner or both. */
struct account {
	struct owner_record owner;
	struct pf_counts counts;
	bool has_tally;
};

/* Sorted by UID, so nobody's come first. */
DEFINE_PLAIN_LIST(accounts, struct account)

int accounts_read(const struct maps *maps, struct accounts *accounts);
struct pf_counts accounts_of_pod(const struct accounts *accounts, const struct pod_record *pod);
struct pf_counts accounts_of_nobody(const struct accounts *accounts, const struct node_record *node);

/* Keeps the source that takes the counts when the tallies are full. */
int ledger_prepare(const struct maps *maps);
int ledger_assign(const struct maps *maps, struct pf_source source, const char *uid);
/* Removes a source whose counts are kept elsewhere. */
void ledger_close(const struct maps *maps, const struct pf_source *source);
/* Keeps a finished pod's counts under its workload. */
int ledger_archive(const struct maps *maps, const struct pod_identity *identity,
		   const struct pf_counts *counts);
/* Closes the sources of pods that are gone, and moves nobody's idle ones into `node`, which it saves. */
int ledger_sweep(const struct maps *maps, struct node_record *node, int64_t idle_ms);

void counts_add(struct pf_counts *sum, const struct pf_counts *more);
bool counts_any(const struct pf_counts *counts);
struct attempt attempt_from_kernel(const struct pf_attempt *attempt);
struct usage usage_from_counts(const struct pf_counts *counts);
