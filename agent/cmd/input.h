/* Where audit, can-i and who-can get their objects: the files of -f, or else a cluster. */
#pragma once

#include "cmd/command.h"
#include "kube/source.h"

/* -f. It goes with cluster_options, whose -n is the namespace of objects that name none. */
extern const struct command_option input_options[];

bool input_is_files(const struct invocation *invocation);
/* Sets the source's namespace, reads every object and describes the input in its audit. Input with no
 * objects is recorded as an error. */
int input_read_files(const struct invocation *invocation, struct source *source);
/* The same for the given kinds in a cluster; call it again for more kinds. */
int input_read_cluster(struct kube_client *client, const struct source_kind kinds[], struct source *source);
/* Prints to standard error each part of the input that could not be read. */
void input_print_errors(const struct audit *audit);
