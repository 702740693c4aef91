#include "report/fleet_text.h"

#include <sys/param.h>

#include "base/text.h"
#include "report/fleet_report.h"
#include "report/json_stream.h"

const char *fleet_text_age(int64_t wall_ms, char text[2 * CLOCK_TEXT_SIZE])
{
	char span[CLOCK_TEXT_SIZE];

	text[0] = '\0';
	if (wall_ms)
		sprintf(text, "%s ago", clock_format_span(MAX(clock_wall_ms() - wall_ms, 0), span));
	return text;
}

json_t *fleet_json_text(const char *text)
{
	return json_stream_text(text && *text ? text : NULL);
}

json_t *fleet_json_rule(const struct policy_rule *rule)
{
	return json_pack("{ss ss* ss* ss*}", "namespace", rule->namespace, "serviceAccount",
			 rule->service_account, "pod", rule->pod, "reason", rule->reason);
}

static void report_gaps(FILE *out, const struct node_gaps *gaps, bool unsupported, const char *heading)
{
	LIST_EACH (gap, gaps) {
		if (gap->unsupported != unsupported)
			continue;
		if (heading)
			fprintf(out, "\n%s\n", TAKE(heading));
		fputs("  ", out);
		text_write_printable(out, gap->node);
		text_write_line(out, ": ", gap->reason);
	}
}

void node_gaps_report(FILE *out, const struct node_gaps *gaps, const char *heading)
{
	report_gaps(out, gaps, true, "podfence does not run on these nodes:");
	report_gaps(out, gaps, false, heading);
}
