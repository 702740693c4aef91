/* A baseline is refused with its line, or else loses no finding, and keeps its waivers when it is written. */
#include "fuzz/fuzz.h"
#include "rules/baseline.h"

void fuzz_one(const char *text, size_t size)
{
	static const struct finding findings[] = {
		{"host-network", SEVERITY_HIGH, "Pod", "team-a", "web", .message = "On the host", .fix = ""},
		{"aws-auth", SEVERITY_LOW, "ConfigMap", "", FUZZ_HOSTILE_TEXT, .message = "role/n",
		 .fix = ""},
	};
	const int64_t now_ms = 1800000000000;
	CLEANUP_DONE(baseline_done) struct baseline baseline = {0};
	CLEANUP_DONE(baseline_done) struct baseline again = {0};
	CLEANUP_DONE(strings_done) struct strings expired = {0};
	CLEANUP_DONE(audit_done) struct audit audit = {0};

	if (baseline_parse(&baseline, "baseline", text, size) < 0) {
		REQUIRE(fuzz_error_is_located("baseline"));
		return;
	}
	EACH (finding, findings)
		REQUIRE(findings_add(&audit.findings, finding) == 0);

	CLEANUP(free) char *written = OUTPUT_OF(out, baseline_write(out, &baseline, &audit.findings));

	REQUIRE(baseline_parse(&again, "written", written, strlen(written)) == 0);
	REQUIRE(json_equal(baseline.waivers, again.waivers));
	REQUIRE(baseline_list_expired(&baseline, now_ms, &expired) == 0);
	REQUIRE(baseline_apply(&baseline, now_ms, &audit) == 0);
	REQUIRE(audit.findings.count + audit.accepted.count == ARRAY_SIZE(findings));
}
