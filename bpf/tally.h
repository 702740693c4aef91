/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* Counting every attempt, and reporting some. */
#pragma once

#include "maps.h"

static __always_inline struct pf_totals *find_totals(void)
{
	const __u32 only = 0;

	return bpf_map_lookup_elem(&totals, &only);
}

/* When the map is full, the count goes to the empty source, which the agent keeps in it. */
static __always_inline struct pf_tally *find_tally(const struct pf_source *source)
{
	struct pf_tally *tally = bpf_map_lookup_elem(&tallies, source);

	if (tally)
		return tally;

	struct pf_tally first = {.source = *source};

	bpf_map_update_elem(&tallies, source, &first, BPF_NOEXIST);
	first.source = (struct pf_source){0};
	return bpf_map_lookup_elem(&tallies, source) ?: bpf_map_lookup_elem(&tallies, &first.source);
}

static __always_inline void note_attempt(struct pf_tally *tally, struct pf_attempt *attempt)
{
	attempt->time_ns = bpf_ktime_get_ns();
	if (attempt->process[0])
		tally->counts.last = *attempt;
	else
		__builtin_memcpy(&tally->counts.last, attempt,
				 __builtin_offsetof(struct pf_attempt, process));
}

static __always_inline void count_admitted(struct pf_report *report)
{
	struct pf_tally *tally = find_tally(&report->source);

	if (!tally)
		return;
	__sync_fetch_and_add(&tally->counts.admitted, 1);
	note_attempt(tally, &report->attempt);
}

/* The rate is limited here, so that a flood never wakes the agent. */
static __always_inline void count_stopped(struct pf_report *report, enum pf_layer layer,
					  enum pf_outcome outcome)
{
	struct pf_tally *tally = find_tally(&report->source);
	struct pf_totals *all = find_totals();

	if (!tally || !all)
		return;
	__sync_fetch_and_add(&tally->counts.stopped[outcome][layer], 1);
	note_attempt(tally, &report->attempt);

	const __u64 now = report->attempt.time_ns, reported = tally->reported_ns[outcome];

	if (!reported || now >= reported + PF_REPORT_INTERVAL_SECONDS * NS_PER_SECOND) {
		tally->reported_ns[outcome] = now;
		report->layer = layer;
		report->outcome = outcome;
		if (bpf_ringbuf_output(&reports, report, sizeof(*report), 0) == 0)
			return;
	}
	__sync_fetch_and_add(&all->unreported, 1);
}
