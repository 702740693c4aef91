/* A directory's name has one meaning at most, and what is read from it is all of it: no name can pose as
 * another's by being cut short. */
#include "fuzz/fuzz.h"
#include "guard/kubelet_names.h"

void fuzz_one(const char *text, size_t size)
{
	char uid[POD_UID_SIZE], again[POD_UID_SIZE];
	struct pod_identity identity;
	const bool is_pod = kubelet_name_parse_cgroup(text, uid);

	(void)size;
	REQUIRE(is_pod + kubelet_name_is_tier(text) + kubelet_name_is_kubepods(text) <= 1);
	if (is_pod) {
		CLEANUP(free) char *plain = text_format("pod%s", uid);

		REQUIRE(text_ends_with(text, ".slice") || text_equal(plain, text));
		REQUIRE(!strchr(uid, '/') && !strchr(uid, '_'));
		REQUIRE(text_ends_with(uid, ".slice") ||
			(kubelet_name_parse_cgroup(plain, again) && text_equal(uid, again)));
	}
	if (kubelet_name_parse_logs(text, &identity)) {
		char *name = text_format("%s_%s_%s", identity.namespace, identity.name, identity.uid);

		REQUIRE(text_equal(name, text) && !strpbrk(name, "/*\n"));
		fuzz_require_plain(name);
	}
}
