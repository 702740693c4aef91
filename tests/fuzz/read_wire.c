/* read-wire review|watch FILE: reads the file as the controller reads such bytes from the network, with no
 * sanitizer, so that limits.bats can cap its memory. Exits 2 with the reason for a refusal. */
#include "base/file.h"
#include "base/text.h"
#include "control/review_wire.h"
#include "kube/framing.h"

static int take_event(struct kube_framer *framer, char *text, size_t size)
{
	CLEANUP(json_decref) json_t *event = NULL;

	(void)framer;
	return kube_frame_parse(text, size, &event);
}

static int read_wire(const char *kind, const char *path)
{
	CLEANUP_DONE(kube_framer_done) struct kube_framer framer = {.frame = take_event};
	CLEANUP_DONE(review_wire_done) struct review_wire wire = {0};
	CLEANUP(free) char *text = NULL;
	size_t size;

	TRY(file_read(path, (size_t)2 * KUBE_FRAME_LIMIT, &text, &size));
	if (text_equal(kind, "review"))
		return review_wire_read(&wire, text, size, size > REVIEW_SIZE_LIMIT);
	return kube_framer_feed(&framer, text, size) ?: kube_framer_finish(&framer, NULL);
}

int main(int count, char **arguments)
{
	if (count == 3 && read_wire(arguments[1], arguments[2]) == 0)
		return 0;
	fprintf(stderr, "%s\n", error_message());
	return 2;
}
