#include "kube/list.h"

#include <string.h>

#include "base/text.h"
#include "kube/blocking.h"
#include "kube/framing.h"
#include "kube/keys.h"

enum { ATTEMPTS = 4, VISITS_PER_ADVANCE = 8 };

/* Holds its items as text, which is a fourteenth of their size as trees. */
struct page {
	struct kube_future future;
	struct kube_framer framer;
	struct strings items;
};

struct listing {
	struct kube_client *client;
	const struct kube_query *query;
	struct kube_visitor *visitor;
	/* Those that were visited are marked. */
	struct kube_keys keys;
	struct page pages[2];
	/* The fault was the snapshot's, not the visitor's. */
	bool expired;
	bool was_signalled;
};

static int on_item(struct kube_framer *framer, char *text, size_t size)
{
	if (strlen(text) != size)
		return error_set(-EBADMSG, "the answer holds a NUL byte");
	return strings_add(&CONTAINER_OF(framer, struct page, framer)->items, text);
}

static int on_data(struct kube_call *call, const char *bytes, size_t size)
{
	return kube_framer_feed(&CONTAINER_OF(call, struct page, future.call)->framer, bytes, size);
}

static void page_done(struct page *page)
{
	kube_future_done(&page->future);
	kube_framer_done(&page->framer);
	strings_done(&page->items);
}

static int fetch(const struct listing *listing, struct page *page, const char *token)
{
	CLEANUP(free) char *path = kube_query_page_path(listing->query, token);

	if (!path)
		return error_no_memory();
	page_done(page);
	*page = (struct page){
		.future.call.data = on_data,
		.framer = {.frame = on_item, .list = true, .unused_arrays = listing->query->unused_arrays},
	};
	return kube_future_start(listing->client, &page->future,
				 &(struct kube_request){.path = path,
							.accept = kube_query_accept(listing->query, false),
							.compress = true});
}

/* The items of built-in lists come without these. */
static int add_type(json_t *object, const json_t *envelope)
{
	const char *kind = JSON_TEXT_OR_EMPTY(envelope, "kind");

	if (JSON_AT(object, "kind") || !text_ends_with(kind, "List"))
		return 0;
	if (json_object_set_new(object, "kind", json_stringn(kind, strlen(kind) - strlen("List"))) < 0 ||
	    json_object_set_new(object, "apiVersion",
				json_string(JSON_TEXT_OR_EMPTY(envelope, "apiVersion"))) < 0)
		return error_no_memory();
	return 0;
}

static int visit_item(struct listing *listing, char *text, const json_t *envelope)
{
	CLEANUP(json_decref) json_t *object = NULL;
	struct kube_key *key;

	TRY_WITH(kube_frame_parse(text, strlen(text), &object), "%s", listing->query->path);
	TRY_WITH(kube_keys_get(&listing->keys, object, &key), "%s", listing->query->path);
	if (TAKE_AND_SET(key->marked, true))
		return 0;
	TRY(add_type(object, envelope));
	return listing->visitor->visit(listing->visitor, object);
}

/* Returns 1 when `next` is on its way. */
static int visit_page(struct listing *listing, struct page *page, struct page *next)
{
	CLEANUP(json_decref) json_t *envelope = NULL;
	const int result = kube_future_wait(listing->client, &page->future);

	listing->expired = result == -ESTALE;
	TRY(result);
	TRY_WITH(kube_framer_finish(&page->framer, &envelope), "%s", listing->query->path);

	const char *token = JSON_TEXT_OR_EMPTY(envelope, "metadata", "continue");

	if (*token)
		TRY(fetch(listing, next, token));
	for (size_t i = 0; i < page->items.count; i++) {
		CLEANUP(free) char *text = TAKE(page->items.items[i]);

		if (next->future.call.transfer && i % VISITS_PER_ADVANCE == 0)
			TRY(kube_advance(listing->client));
		if (loop_was_signalled() && !listing->was_signalled)
			return error_set(-EINTR, "interrupted");
		TRY(visit_item(listing, text, envelope));
	}
	return *token != '\0';
}

static int visit_pages(struct listing *listing)
{
	listing->expired = false;
	TRY(fetch(listing, &listing->pages[0], NULL));
	for (size_t i = 0; TRY(visit_page(listing, &listing->pages[i % 2], &listing->pages[(i + 1) % 2]));
	     i++)
		;
	return 0;
}

int kube_list(struct kube_client *client, const struct kube_query *query, struct kube_visitor *visitor)
{
	/* A command that cleans up after a signal may still list. */
	struct listing listing = {
		.client = client, .query = query, .visitor = visitor, .was_signalled = loop_was_signalled()};
	int result, attempts = 0;

	do
		result = visit_pages(&listing);
	while (listing.expired && ++attempts < ATTEMPTS);
	EACH (page, listing.pages)
		page_done(page);
	kube_keys_done(&listing.keys);
	return result;
}

struct collector {
	struct kube_visitor visitor;
	json_t *objects;
};

static int collect(struct kube_visitor *visitor, json_t *object)
{
	return json_array_append(CONTAINER_OF(visitor, struct collector, visitor)->objects, object) < 0
		       ? error_no_memory()
		       : 0;
}

int kube_list_all(struct kube_client *client, const struct kube_query *query, json_t **result)
{
	CLEANUP(json_decref) json_t *objects = json_array();
	struct collector collector = {.visitor.visit = collect, .objects = objects};

	if (!objects)
		return error_no_memory();
	TRY(kube_list(client, query, &collector.visitor));
	*result = TAKE(objects);
	return 0;
}
