/* An audit's result, in each of its formats. */
#pragma once

#include <stdio.h>

#include "model/audit.h"

#define AUDIT_FORMATS "table|json|sarif|html"

/* `audit` is sorted, and `format` is one of AUDIT_FORMATS. */
int report_audit(FILE *out, const struct audit *audit, const char *format);

int audit_table_print(FILE *out, const struct audit *audit);
int audit_json_print(FILE *out, const struct audit *audit);
int audit_sarif_print(FILE *out, const struct audit *audit);
int audit_html_print(FILE *out, const struct audit *audit);
