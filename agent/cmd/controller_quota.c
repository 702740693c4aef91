#include <string.h>

#include "base/clock.h"
#include "cmd/controller_features.h"
#include "control/quota.h"
#include "rules/quota_tree.h"

/* 100 could mean "unchanged" or "doubled", and 120 a fifth more or over twice as much. */
enum { BUFFER_LIMIT = 99 };

const struct command_option controller_quota_options[] = {
	{.name = "quotas", .help = "Make a namespace's quota the budget of all namespaces below it"},
	{.name = "quota-name",
	 .argument = "NAME",
	 .help = "The ResourceQuota that is a budget",
	 .fallback = QUOTA_BUDGET_NAME},
	{.name = "quota-require-parent",
	 .argument = "GROUP",
	 .help = "Refuse this group a namespace without a parent; may be repeated"},
	{.name = "quota-buffer-percent",
	 .argument = "EXTRA",
	 .help = "Let workloads use this much more than each pool: with 20, 12 CPU of a pool of 10",
	 .fallback = "0"},
	{.name = "quota-buffer-until",
	 .argument = "TIME",
	 .help = "End the buffer at this date or RFC 3339 time"},
	{.name = "quota-reservation",
	 .argument = "DURATION",
	 .help = "How long an admitted request that is never stored holds its share",
	 .fallback = "40s"},
	{0},
};

static void quota_settings_done(struct quota_settings *settings)
{
	strings_done(&settings->groups);
}

int controller_quota_start(const struct invocation *invocation, const struct feature_context *context,
			   struct feature **feature)
{
	CLEANUP_DONE(quota_settings_done)
	struct quota_settings settings = {.budget_name = invocation_value(invocation, "quota-name")};
	const char *until = invocation_value(invocation, "quota-buffer-until"), *group;
	int64_t percent;

	if (!invocation_has(invocation, "quotas"))
		return 0;
	TRY_WITH(invocation_number(invocation, "quota-buffer-percent", 0, BUFFER_LIMIT, &percent),
		 "the buffer is the extra alone, so 20 makes a pool 120%% of its size");
	settings.buffer_percent = (unsigned)percent;
	if (until)
		TRY_WITH(clock_parse_time(until, &settings.buffer_until_ms), "--quota-buffer-until");
	TRY(invocation_duration_ms(invocation, "quota-reservation", &settings.reservation_ms));
	while ((group = invocation_value_at(invocation, "quota-require-parent", settings.groups.count)))
		TRY(strings_add(&settings.groups, group));
	return quota_feature_new(context, &settings, feature);
}
