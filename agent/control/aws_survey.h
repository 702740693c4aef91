/* The calls that tell which roles a cluster's nodes use, and what each answer means. It sends nothing itself.
 */
#pragma once

#include "control/aws_request.h"
#include "rules/aws_auth_edit.h"

struct aws_step;

/* Set `cluster_name` and zero the rest. */
struct aws_survey {
	const char *cluster_name;
	/* Whole once aws_survey_next has returned 0. */
	struct aws_cluster found;
	/* The calls that are known to be needed, and how many of them were answered. */
	struct LIST_OF(struct aws_step) steps;
	size_t answered;
};

/* Returns 1 with the next request, or 0 at the end. */
int aws_survey_next(struct aws_survey *survey, struct aws_request *request);
/* Takes the outcome of that request. An error ends the survey. */
int aws_survey_answer(struct aws_survey *survey, int result, const json_t *answer);
/* Leaves it ready to start again. */
void aws_survey_done(struct aws_survey *survey);
