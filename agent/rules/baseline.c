#include "rules/baseline.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/yaml_write.h"
#include "model/check.h"
#include "model/policy.h"
#include "rules/phrase.h"

static const int64_t ms_per_day = (int64_t)24 * 60 * 60 * MS_PER_SECOND;

static const char *telling_message(const struct finding *finding)
{
	const struct check *check = check_find(finding->check);

	return check && check->repeats ? finding->message : NULL;
}

/* Neither the file nor the line is part of it, so moving an object changes nothing. */
char *baseline_identity(const struct finding *finding)
{
	return text_format("%s\n%s\n%s\n%s\n%s", finding->check, finding->kind, finding->namespace,
			   finding->name, telling_message(finding) ?: "");
}

void baseline_done(struct baseline *baseline)
{
	json_decref(TAKE(baseline->known));
	json_decref(TAKE(baseline->waivers));
}

/* A waiver holds to the end of its day, in UTC. */
static bool has_expired(const json_t *waiver, int64_t now_ms)
{
	int64_t day_ms;

	return clock_parse_time(JSON_TEXT(waiver, "expires"), &day_ms) < 0 || now_ms >= day_ms + ms_per_day;
}

/* With `now_ms` 0, also one that has expired. */
static const json_t *find_waiver(const struct baseline *baseline, const struct finding *finding,
				 int64_t now_ms)
{
	const json_t *waiver;
	size_t index;

	json_array_foreach (baseline->waivers, index, waiver)
		if (text_equal(JSON_TEXT(waiver, "check"), finding->check) &&
		    policy_pattern_matches(JSON_TEXT(waiver, "namespace"), finding->namespace) &&
		    policy_pattern_matches(JSON_TEXT(waiver, "name"), finding->name) &&
		    policy_pattern_matches(JSON_TEXT(waiver, "kind"), finding->kind) &&
		    strstr(finding->message, JSON_TEXT_OR_EMPTY(waiver, "message")) &&
		    !has_expired(waiver, now_ms))
			return waiver;
	return NULL;
}

/* One that has grown more severe is new, and so is one whose waiver has run out. */
static int is_known(const struct baseline *baseline, const struct finding *finding)
{
	CLEANUP(free) char *identity = baseline_identity(finding);

	if (!identity)
		return error_no_memory();

	const json_t *severity = json_object_get(baseline->known, identity);

	return severity && finding->severity <= json_integer_value(severity) &&
	       !find_waiver(baseline, finding, 0);
}

/* Returns 1 when `audit->accepted` has taken the finding over. */
static int take_over(const struct baseline *baseline, int64_t now_ms, const struct finding *finding,
		     struct audit *audit)
{
	const json_t *waiver = find_waiver(baseline, finding, now_ms);

	if (!waiver && !TRY(is_known(baseline, finding)))
		return 0;

	CLEANUP(free) char *reason = waiver ? strdup(JSON_TEXT(waiver, "reason")) : NULL;
	CLEANUP(free) char *expires = waiver ? strdup(JSON_TEXT(waiver, "expires")) : NULL;

	TRY(!waiver || (reason && expires)
		    ? LIST_PUSH(&audit->accepted,
				(struct accepted_finding){*finding, TAKE(reason), TAKE(expires)})
		    : error_no_memory());
	return 1;
}

int baseline_apply(const struct baseline *baseline, int64_t now_ms, struct audit *audit)
{
	size_t kept = 0;
	int result = 0;

	LIST_EACH (finding, &audit->findings)
		if (result < 0 || (result = take_over(baseline, now_ms, finding, audit)) <= 0)
			audit->findings.items[kept++] = *finding;
	audit->findings.count = kept;
	return result < 0 ? result : 0;
}

int baseline_list_expired(const struct baseline *baseline, int64_t now_ms, struct strings *sentences)
{
	const json_t *waiver;
	size_t index;

	json_array_foreach (baseline->waivers, index, waiver)
		if (has_expired(waiver, now_ms))
			TRY(strings_add(sentences, PHRASE("the waiver of %s for %s/%s expired on %s",
							  JSON_TEXT(waiver, "check"),
							  JSON_TEXT(waiver, "namespace") ?: "*",
							  JSON_TEXT(waiver, "name") ?: "*",
							  JSON_TEXT(waiver, "expires"))));
	return 0;
}

static int format_item(const json_t *item, struct strings *lines)
{
	CLEANUP(free) char *line = NULL;

	TRY(item ? yaml_format_flat(item, &line) : error_no_memory());
	return strings_add(lines, line);
}

static void print_list(FILE *out, const char *key, const struct strings *lines)
{
	fprintf(out, "%s:%s\n", key, lines->count ? "" : " []");
	LIST_EACH (line, lines)
		fprintf(out, "- %s", *line);
}

int baseline_write(FILE *out, const struct baseline *old, const struct findings *findings)
{
	CLEANUP_DONE(strings_done) struct strings waivers = {0};
	CLEANUP_DONE(strings_done) struct strings known = {0};
	const json_t *waiver;
	size_t index;

	json_array_foreach (old->waivers, index, waiver)
		TRY(format_item(waiver, &waivers));
	LIST_EACH (finding, findings) {
		CLEANUP(json_decref)
		json_t *item = json_pack("{ss ss ss ss ss ss*}", "check", finding->check, "namespace",
					 finding->namespace, "kind", finding->kind, "name", finding->name,
					 "severity", severity_name(finding->severity), "message",
					 telling_message(finding));

		if (!find_waiver(old, finding, 0))
			TRY(format_item(item, &known));
	}
	strings_sort(&known);
	fprintf(out,
		"# For \"podfence audit --baseline\". --write-baseline keeps the waivers and replaces the rest.\nversion: %d\n",
		BASELINE_VERSION);
	print_list(out, "waivers", &waivers);
	print_list(out, "findings", &known);
	return 0;
}
