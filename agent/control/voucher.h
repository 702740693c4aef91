/* Proof that a review is the API server's own.
 *
 * When a call with the failure policy Fail fails, the user is shown its URL, secret and all. A call with the
 * policy Ignore never is. So such a webhook has a twin with that policy, to which the API server sends the
 * same request at the same time, and a review is heard only once its twin has come. No I/O. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/json.h"

/* The twins' entries are named "ANYTHING.voucher.podfence.internal", and share one path. */
#define VOUCHER_WEBHOOK "voucher"

/* The capacity is past the calls that can be open at once. */
enum { VOUCHER_SIZE = 32, VOUCHER_CAPACITY = 2048, VOUCHER_LIFETIME_MS = 30000 };

struct voucher {
	unsigned char digest[VOUCHER_SIZE];
};

/* The latest ones. Zeroed, it is empty. */
struct vouchers {
	struct kept_voucher {
		struct voucher voucher;
		int64_t expires_ms;
	} ring[VOUCHER_CAPACITY];
	size_t added;
};

/* Of an AdmissionReview's `request`, but for its uid, which is all that twins differ in. */
int voucher_make(json_t *request, struct voucher *voucher);

void vouchers_add(struct vouchers *vouchers, const struct voucher *voucher, int64_t now_ms);
bool vouchers_contain(const struct vouchers *vouchers, const struct voucher *voucher, int64_t now_ms);
