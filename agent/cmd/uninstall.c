#include <stdio.h>

#include "base/text.h"
#include "cmd/cluster_options.h"
#include "cmd/node_options.h"
#include "cmd/sweep_options.h"
#include "fleet/leftovers.h"
#include "fleet/node_removal.h"
#include "fleet/release.h"
#include "node/uninstall.h"
#include "report/fleet_report.h"
#include "report/progress.h"

static const struct command_option options[] = {
	{.name = "host-root", .argument = "DIR", .help = "Where the host's root is mounted", .fallback = "/"},
	{.name = "cluster",
	 .help = "Clean every node, through a pod on each, and then delete podfence's objects"},
	{.name = "image",
	 .argument = "IMAGE",
	 .help = "With --cluster: podfence's image, unless a workload that is left still names it"},
	{.name = "image-pull-secret",
	 .argument = "NAME",
	 .help = "With --image: a Secret to pull it with; may repeat"},
	{.name = "keep-objects", .help = "With --cluster: clean the nodes alone"},
	{0},
};

/* A part of a pod's spec: its first container's image, and imagePullSecrets. */
static int choose_spec(const struct invocation *invocation, struct kube_client *client, const char *namespace,
		       json_t **spec)
{
	const char *image = invocation_value(invocation, "image"), *secret;

	if (!image) {
		TRY(leftovers_find_pod_spec(client, namespace, spec));
		return *spec ? 0
			     : error_set(
				       -ENOENT,
				       "nothing in namespace %s names podfence's image any more: give it with --image",
				       namespace);
	}
	*spec = json_pack("{s[{ss}] s[]}", "containers", "image", image, "imagePullSecrets");
	for (size_t i = 0; (secret = invocation_value_at(invocation, "image-pull-secret", i)); i++)
		if (json_array_append_new(JSON_AT(*spec, "imagePullSecrets"),
					  json_pack("{ss}", "name", secret)) < 0)
			return error_no_memory();
	return *spec ? 0 : error_no_memory();
}

static int delete_objects(struct kube_client *client, const char *namespace)
{
	CLEANUP_DONE(strings_done) struct strings deleted = {0};
	const int status = leftovers_delete(client, namespace, &deleted);

	LIST_EACH (title, &deleted)
		text_write_line(stdout, "deleted ", *title);
	return status;
}

/* The objects stay until every node is clean, since they name the image for the next try. */
static int conclude(const struct invocation *invocation, struct kube_client *client,
		    const struct node_removal *removal, const struct fleet_nodes *nodes,
		    const struct node_gaps *gaps)
{
	const size_t failed = node_gaps_count_failed(gaps), cleaned = nodes->list.count - gaps->count;

	if (!failed && !invocation_has(invocation, "keep-objects"))
		TRY(delete_objects(client, removal->namespace));
	printf("podfence is gone from %zu of %zu nodes, whose pods can reach the metadata service again.\n",
	       cleaned, cleaned + failed);
	node_gaps_report(stdout, gaps, "These nodes may still have the guard and the boot unit:");
	if (failed) {
		printf("\nOnce they are mended, run: %s uninstall --cluster -n %s --image ",
		       invocation->program, removal->namespace);
		text_write_printable(stdout, removal->image);
		putchar('\n');
	}
	TRY(leftovers_unmark_nodes(client));
	return failed ? EXIT_FINDING : EXIT_WELL;
}

static int uninstall_cluster(const struct invocation *invocation)
{
	CLEANUP(kube_client_free) struct kube_client *client = NULL;
	CLEANUP_DONE(fleet_nodes_done) struct fleet_nodes nodes = {0};
	CLEANUP_DONE(node_gaps_done) struct node_gaps gaps = {0};
	CLEANUP(json_decref) json_t *spec = NULL;
	char namespace[NAMESPACE_SIZE];
	struct node_removal removal = {.namespace = namespace,
				       .bpffs = invocation_value(invocation, "bpffs")};

	TRY(sweep_options_read(invocation, &removal.pace));
	TRY(cluster_options_open(invocation, NULL, &client));
	TRY(release_find_namespace(client, invocation_value(invocation, "namespace"), namespace));
	TRY(choose_spec(invocation, client, namespace, &spec));
	removal.image = JSON_TEXT_OR_EMPTY(json_array_get(JSON_AT(spec, "containers"), 0), "image");
	removal.pull_secrets = JSON_AT(spec, "imagePullSecrets");
	TRY(fleet_nodes_read(client, NULL, &nodes));
	TRY(node_removal_stop_agents(client, &removal, &nodes));
	loop_quit_on_signals(kube_client_loop(client));

	const int status = node_removal_run(client, &removal, &nodes, &gaps);

	progress_clear();
	TRY(status);
	return conclude(invocation, client, &removal, &nodes, &gaps);
}

static int run(const struct invocation *invocation)
{
	static const char *const cluster_only[] = {
		"image",   "image-pull-secret", "keep-objects", "kubeconfig",
		"context", "namespace",         "parallel",     "timeout"};

	if (invocation_has(invocation, "cluster"))
		return uninstall_cluster(invocation);
	/* Whoever gave one of these did not mean this machine. */
	EACH (name, cluster_only)
		if (invocation_has(invocation, *name))
			return error_set(-EINVAL, "--%s needs --cluster", *name);
	TRY(uninstall_node(invocation_value(invocation, "bpffs"), invocation_value(invocation, "host-root")));
	puts("podfence is gone from this node, and its pods can reach the metadata service again.");
	return EXIT_WELL;
}

const struct command command_uninstall = {
	.name = "uninstall",
	.summary = "Remove the guard, its pins and the boot unit, from this node or from all",
	.description =
		"The guard outlives the agent, so deleting the agent does not remove it. Stop the agent first, or delete\n"
		"the DaemonSet. \"helm uninstall\" does all of this by itself.\n"
		"With --cluster, -n is where podfence was installed. It names the nodes that it could not clean, and then\n"
		"exits 1.",
	.options = {options, bpffs_options, sweep_options, cluster_options},
	.examples = "  sudo podfence uninstall\n"
		    "  podfence uninstall --cluster --image REGISTRY/podfence:TAG\n",
	.run = run,
};
