#include "control/voucher.h"

#include <gnutls/crypto.h>
#include <string.h>

#include "base/error.h"
#include "base/list.h"
#include "base/tls.h"

int voucher_make(json_t *request, struct voucher *voucher)
{
	CLEANUP(json_decref) json_t *shared = json_copy(request);

	json_object_del(shared, "uid");

	CLEANUP(free) char *text = json_dumps(shared, JSON_COMPACT);

	return text ? tls_check(gnutls_hash_fast(GNUTLS_DIG_SHA256, text, strlen(text), voucher->digest))
		    : error_no_memory();
}

void vouchers_add(struct vouchers *vouchers, const struct voucher *voucher, int64_t now_ms)
{
	vouchers->ring[vouchers->added++ % VOUCHER_CAPACITY] =
		(struct kept_voucher){*voucher, now_ms + VOUCHER_LIFETIME_MS};
}

bool vouchers_contain(const struct vouchers *vouchers, const struct voucher *voucher, int64_t now_ms)
{
	EACH (kept, vouchers->ring)
		if (now_ms < kept->expires_ms && memcmp(&kept->voucher, voucher, sizeof(*voucher)) == 0)
			return true;
	return false;
}
