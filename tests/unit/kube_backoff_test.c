#include "kube/backoff.h"

#include "base/list.h"
#include "checks.h"

static void doubles_up_to_thirty_seconds(void **state)
{
	static const int64_t least[] = {800, 1600, 3200, 6400, 12800, 15000, 15000};

	(void)state;
	for (int round = 0; round < 100; round++) {
		struct kube_backoff backoff = {0};

		EACH (ms, least)
			assert_in_range(kube_backoff_next(&backoff, 0), *ms, 2 * *ms);
	}
}

static void spreads_the_nodes_out(void **state)
{
	int early = 0;

	(void)state;
	for (int node = 0; node < 1000; node++)
		early += kube_backoff_next(&(struct kube_backoff){0}, 0) < 1200;
	assert_in_range(early, 300, 700);
}

static void honours_retry_after_within_reason(void **state)
{
	(void)state;
	assert_in_range(kube_backoff_next(&(struct kube_backoff){0}, 60000), 60000, 60800);
	assert_in_range(kube_backoff_next(&(struct kube_backoff){0}, INT64_MAX), 300000, 300800);
	assert_in_range(kube_backoff_next(&(struct kube_backoff){0}, -5), 800, 1600);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(doubles_up_to_thirty_seconds),
		cmocka_unit_test(spreads_the_nodes_out),
		cmocka_unit_test(honours_retry_after_within_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
