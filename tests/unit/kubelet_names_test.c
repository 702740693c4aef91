#include "guard/kubelet_names.h"

#include "checks.h"

#define UID "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0"
#define SLICE_UID "0f1e2d3c_4b5a_6978_8796_a5b4c3d2e1f0"
#define STATIC_UID "0f1e2d3c4b5a69788796a5b4c3d2e1f0"

static void knows_kubepods_and_its_tiers_under_each_driver(void **state)
{
	(void)state;
	assert_true(kubelet_name_is_kubepods("kubepods"));
	assert_true(kubelet_name_is_kubepods("kubepods.slice"));
	assert_true(kubelet_name_is_kubepods("kubelet-kubepods.slice"));
	assert_false(kubelet_name_is_kubepods("kubepods-burstable.slice"));
	assert_false(kubelet_name_is_kubepods("my-kubepods"));
	assert_false(kubelet_name_is_kubepods("kubepods.service"));
	assert_false(kubelet_name_is_kubepods(".slice"));
	assert_true(kubelet_name_is_tier("besteffort"));
	assert_true(kubelet_name_is_tier("kubelet-kubepods-burstable.slice"));
	assert_false(kubelet_name_is_tier("kubepods-burstable-pod" SLICE_UID ".slice"));
}

static void reads_the_uid_of_a_pods_cgroup(void **state)
{
	static const struct {
		const char *name, *uid;
	} cases[] = {
		{"pod" UID, UID},
		{"kubepods-pod" SLICE_UID ".slice", UID},
		{"kubelet-kubepods-besteffort-pod" SLICE_UID ".slice", UID},
		{"kubepods-burstable-pod" STATIC_UID ".slice", STATIC_UID},
		{"pod", NULL},
		{"burstable", NULL},
		{"cri-containerd-" STATIC_UID ".scope", NULL},
		{"pod" STATIC_UID STATIC_UID, NULL},
	};

	(void)state;
	EACH (test, cases) {
		char uid[POD_UID_SIZE];

		assert_int_equal(kubelet_name_parse_cgroup(test->name, uid), test->uid != NULL);
		if (test->uid)
			assert_string_equal(uid, test->uid);
	}
}

static void reads_a_log_directory_and_nothing_that_only_looks_like_one(void **state)
{
	static const char *const others[] = {"",
					     "kube-system_" UID,
					     "kube-system__" UID,
					     "_dns_" UID,
					     "kube-system_dns_",
					     "tenant_kube-system_dns_" UID,
					     "kube-system_a\nb_" UID,
					     STATIC_UID STATIC_UID "_dns_" UID};
	struct pod_identity identity;

	(void)state;
	assert_true(kubelet_name_parse_logs("kube-system_etcd-node.example_" STATIC_UID, &identity));
	assert_string_equal(identity.namespace, "kube-system");
	assert_string_equal(identity.name, "etcd-node.example");
	assert_string_equal(identity.uid, STATIC_UID);
	EACH (name, others)
		assert_false(kubelet_name_parse_logs(*name, &identity));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(knows_kubepods_and_its_tiers_under_each_driver),
		cmocka_unit_test(reads_the_uid_of_a_pods_cgroup),
		cmocka_unit_test(reads_a_log_directory_and_nothing_that_only_looks_like_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
