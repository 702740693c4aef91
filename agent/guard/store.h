/* podfence's directory on bpffs, its locks and its layout version.
 *
 *   podfence/             locked by the one agent that acts
 *   podfence/claim/       share-locked by each agent that wants to act, so that a boot unit yields
 *   podfence/standby/     share-locked by each boot unit, which would put a removed guard back
 *   podfence/v1/MAP       guard/maps.h
 *   podfence/v1/links/    guard/links.h
 */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* libbpf takes any pinned map whose sizes match, so this must rise whenever a pinned struct changes. */
#ifndef PODFENCE_LAYOUT
#define PODFENCE_LAYOUT 1
#endif

struct store {
	char *top, *layout, *links;
	/* The second is on claim/ or standby/. */
	int lock_fd, presence_fd;
};

#define STORE_CLOSED ((struct store){.lock_fd = -1, .presence_fd = -1})

/* Checks that `bpffs` is one. Creates nothing. */
int store_open(struct store *store, const char *bpffs);
/* Also gives up the locks. */
void store_done(struct store *store);

/* Asks a boot unit to yield, for as long as the store is open. */
int store_claim(struct store *store);
bool store_is_claimed(const struct store *store);
/* What a boot unit does in place of a claim. */
int store_stand_by(struct store *store);
bool store_has_standby(const struct store *store);
/* Returns 1 with the lock, or 0 while another holds it. */
int store_try_lock(struct store *store);
void store_unlock(struct store *store);
bool store_is_locked_by_another(const struct store *store);

/* 0 when nothing is pinned. */
long store_newest_layout(const struct store *store);
/* Fails with -EPROTO when a newer podfence has pinned its state. */
int store_refuse_newer(const struct store *store);
/* Under the lock: makes this layout's directories, taking over an older layout's state. */
int store_prepare(const struct store *store);
/* False once someone has removed the directories. */
bool store_is_intact(const struct store *store);
/* Detaches and removes what other layouts pinned, or all layouts. */
int store_remove_layouts(const struct store *store, bool own_too);
