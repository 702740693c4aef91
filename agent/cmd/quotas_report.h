/* The output of `podfence quotas`: the survey's tops with all below them, and then the audit's findings. */
#pragma once

#include "rules/quota_survey.h"

int quotas_report_table(FILE *out, const struct quota_survey *survey, const struct audit *audit);
int quotas_report_json(FILE *out, const struct quota_survey *survey, const struct audit *audit);
