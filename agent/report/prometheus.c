#include "report/prometheus.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

DEFINE_PLAIN_LIST(finding_pointers, const struct finding *)

struct metric metric_begin(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
		text_ends_with(name, "_total") ? "counter" : "gauge");
	return (struct metric){out, name};
}

/* Bytes outside printable ASCII are spelled out, since one that is not UTF-8 would fail the whole scrape. */
static void write_label_value(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else if (*text >= ' ' && *text <= '~')
			putc_unlocked(*text, out);
		else
			fprintf(out, "\\\\x%02x", (unsigned char)*text);
	}
}

void metric_sample(struct metric metric, uint64_t value, const char *const labels[])
{
	fputs(metric.name, metric.out);
	for (size_t i = 0; labels[i]; i += 2) {
		putc_unlocked(i ? ',' : '{', metric.out);
		fputs(labels[i], metric.out);
		fputs("=\"", metric.out);
		write_label_value(metric.out, labels[i + 1]);
		fputs(labels[i + 2] ? "\"" : "\"}", metric.out);
	}
	fprintf(metric.out, " %" PRIu64 "\n", value);
}

void metric_single(FILE *out, const char *name, const char *help, uint64_t value)
{
	METRIC_SAMPLE(metric_begin(out, name, help), value, NULL);
}

static int compare_series(const struct finding *const *first, const struct finding *const *second)
{
	const struct finding *a = *first, *b = *second;

	return strcmp(a->check, b->check) ?: (int)a->severity - (int)b->severity ?: strcmp(a->namespace, b->namespace) ?: strcmp(a->name, b->name);
}

int prometheus_write_findings(FILE *out, const struct findings *findings)
{
	const struct metric metric =
		metric_begin(out, "podfence_findings", "Findings that stand, by check and object.");
	CLEANUP_DONE(finding_pointers_done) struct finding_pointers sorted = {0};
	uint64_t count = 0;

	LIST_EACH (finding, findings)
		TRY(LIST_PUSH(&sorted, finding));
	LIST_SORT(&sorted, compare_series);
	LIST_EACH (at, &sorted) {
		count++;
		if (at + 1 == sorted.items + sorted.count || compare_series(at, at + 1) != 0)
			METRIC_SAMPLE(metric, TAKE_AND_SET(count, 0), "check", (*at)->check, "severity",
				      severity_name((*at)->severity), "namespace", (*at)->namespace, "name",
				      (*at)->name);
	}
	return 0;
}

void prometheus_write_build_info(FILE *out)
{
	METRIC_SAMPLE(metric_begin(out, "podfence_build_info", "The version of podfence."), 1, "version",
		      PODFENCE_VERSION);
}
