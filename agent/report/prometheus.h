/* Prometheus's text format. Label values are escaped, so they may hold a tenant's text. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "model/finding.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* A metric whose samples follow. Its name says its type: a counter ends in "_total". */
struct metric {
	FILE *out;
	const char *name;
};

struct metric metric_begin(FILE *out, const char *name, const char *help);

/* After the value come label names and values in turn. */
#define METRIC_SAMPLE(metric, value, ...)                                                                    \
	metric_sample(metric, (uint64_t)(value), (const char *const[]){__VA_ARGS__, NULL})
void metric_sample(struct metric metric, uint64_t value, const char *const labels[]);
/* A metric with one sample and no labels. */
void metric_single(FILE *out, const char *name, const char *help, uint64_t value);

/* podfence_findings: one series for each check, severity and object. */
int prometheus_write_findings(FILE *out, const struct findings *findings);
void prometheus_write_build_info(FILE *out);
