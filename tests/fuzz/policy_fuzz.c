/* A policy is refused with its line, or else neverExempt wins, and its destinations and exemptions read back
 * from their own text. */
#include "fuzz/fuzz.h"
#include "report/fleet_report.h"

static void check_destination(const struct destination *destination)
{
	char text[DESTINATION_TEXT_SIZE];
	struct destination again = {0};

	REQUIRE(destination_parse(destination_format(destination, text), &again) == 0);
	REQUIRE(memcmp(destination, &again, sizeof(again)) == 0);
}

static void check_exemptions(const struct policy *policy)
{
	CLEANUP(policy_free) struct policy *again = NULL;
	CLEANUP(free)
	char *values = OUTPUT_OF(out, denials_report_values(out, &(struct denials){.policy = policy}));

	REQUIRE(policy_parse("values", values, strlen(values), &again) == 0);
	REQUIRE(again->exempt.count == policy->exempt.count);
	for (size_t i = 0; i < policy->exempt.count; i++) {
		const struct policy_rule *a = &policy->exempt.items[i], *b = &again->exempt.items[i];

		REQUIRE(text_equal(a->namespace, b->namespace) && text_equal(a->pod, b->pod) &&
			text_equal(a->service_account, b->service_account));
	}
}

void fuzz_one(const char *text, size_t size)
{
	CLEANUP(policy_free) struct policy *policy = NULL;

	if (policy_parse("policy", text, size, &policy) < 0) {
		REQUIRE(fuzz_error_is_located("policy"));
		return;
	}
	/* A pattern matches its own text. */
	LIST_EACH (rule, &policy->never_exempt) {
		const struct policy_subject barred = {rule->namespace, rule->pod ?: "pod",
						      rule->service_account};

		REQUIRE(policy_decide(policy, &barred).verdict != VERDICT_EXEMPT);
	}
	for (size_t i = 0; i < policy->destinations.count; i++)
		check_destination(&policy->destinations.items[i]);
	check_exemptions(policy);
}
