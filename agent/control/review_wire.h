/* An AdmissionReview from its bytes, and the answer back to them. No I/O. */
#pragma once

#include "base/list.h"
#include "control/review.h"

enum { REVIEW_SIZE_LIMIT = 8 << 20, REVIEW_UID_SIZE = 64 };

/* Zeroed, it is empty. */
struct review_wire {
	struct review review;
	json_t *document;
	/* "" when not even that could be read, so that no answer is possible. */
	char uid[REVIEW_UID_SIZE];
	/* 0 while it is allowed. */
	int refusal;
	char *reason;
	struct strings warnings;
};

/* `text` ends in a NUL; `cut` says that it is only the start. -EFBIG or -EBADMSG, perhaps with `uid` set. */
int review_wire_read(struct review_wire *wire, const char *text, size_t size, bool cut);
int review_wire_write(const struct review_wire *wire, FILE *out);
void review_wire_done(struct review_wire *wire);

const char *review_operation_name(enum review_operation operation);
