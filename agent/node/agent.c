#include "node/agent.h"

#include <libgen.h>
#include <net/if.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "node/notify.h"
#include "node/pages.h"

enum { LISTEN_RETRY_MS = 250 };

struct agent {
	struct agent_options options;
	struct loop *loop;
	struct seat *seat;
	struct seat_listener seat_listener;
	/* NULL while another agent acts. */
	struct guard *guard;
	struct cluster *cluster;
	struct cluster_listener cluster_listener;
	struct pages_source source;
	struct pages public_pages, private_pages;
	struct http_server *metrics_server, *health_server;
	struct loop_timer listen_timer;
	bool told_of_busy_port;
};

static void on_denied(struct denial_listener *listener, const struct denial *denial)
{
	const struct agent *agent = CONTAINER_OF(listener, struct agent, seat_listener.denials);
	const struct pod_identity *pod = &denial->pod;
	const char *process = denial->attempt.process[0] ? denial->attempt.process : NULL;
	const bool named = pod->name[0], observed = denial->outcome == OUTCOME_WOULD_DENY;
	char destination[DESTINATION_TEXT_SIZE], device[IF_NAMESIZE];

	destination_format(&denial->attempt.destination, destination);
	log_warn(observed ? "would deny" : "denied", "namespace", named ? pod->namespace : NULL, "pod",
		 named ? pod->name : NULL, "process", process, "destination", destination, "layer",
		 layer_name(denial->layer), "device",
		 denial->ifindex ? if_indextoname(denial->ifindex, device) : NULL);
	if (agent->cluster && named)
		cluster_report_denial(agent->cluster,
				      &(struct cluster_denial){pod->uid, pod->namespace, pod->name, process,
							       destination, observed});
}

static void on_pod_seen(struct cluster_listener *listener, const struct pod_facts *pod)
{
	const struct agent *agent = CONTAINER_OF(listener, struct agent, cluster_listener);

	if (agent->guard)
		guard_learn_pod(agent->guard, pod);
}

static void on_proxy_seen(struct cluster_listener *listener, bool proxied)
{
	const struct agent *agent = CONTAINER_OF(listener, struct agent, cluster_listener);

	if (agent->guard)
		guard_learn_proxy(agent->guard, proxied);
}

static int serve_metrics(struct agent *agent)
{
	const int fd = TRY(http_listen_tcp(agent->options.metrics_address));

	return http_server_new(agent->loop, fd, &agent->public_pages.handler, &agent->metrics_server);
}

/* A hostNetwork tenant can take the port first, and that must not stop the guard. */
static void on_listen_timer(struct loop_timer *timer)
{
	struct agent *agent = CONTAINER_OF(timer, struct agent, listen_timer);

	if (serve_metrics(agent) == 0)
		return;
	if (!TAKE_AND_SET(agent->told_of_busy_port, true))
		log_warn("metrics wait for their address", "error", error_message());
	loop_timer_start(agent->loop, timer, LISTEN_RETRY_MS);
}

/* The port goes with the lock, so that a scrape reaches the agent that acts. */
static void on_guard_changed(struct seat_listener *listener, struct guard *guard)
{
	struct agent *agent = CONTAINER_OF(listener, struct agent, seat_listener);

	agent->guard = guard;
	loop_timer_stop(agent->loop, &agent->listen_timer);
	http_server_free(TAKE(agent->metrics_server));
	if (guard && agent->options.metrics_address)
		loop_timer_start(agent->loop, &agent->listen_timer, 0);
	if (guard && agent->cluster)
		cluster_replay(agent->cluster);
}

static int serve_health(struct agent *agent)
{
	CLEANUP(free) char *path = strdup(agent->options.health_socket);

	if (!path)
		return error_no_memory();
	/* If this fails, so does the next step, with the better message. */
	mkdir(dirname(path), 0700);

	const int fd = TRY(http_listen_unix(agent->options.health_socket));

	return http_server_new(agent->loop, fd, &agent->private_pages.handler, &agent->health_server);
}

/* A wrong address is the user's mistake, and is refused before anything is attached. */
static int check_address(const char *address)
{
	CLEANUP(close) const int fd = address ? http_listen_tcp(address) : -1;

	return address && fd == -EINVAL ? error_wrap(fd, "--metrics-addr") : 0;
}

/* The guard needs no API server, so no fault here stops it. */
static void start_cross_checks(struct agent *agent)
{
	const int status = cluster_new(agent->loop, agent->options.kubeconfig, agent->options.node_name,
				       &agent->cluster_listener, &agent->cluster);

	if (status < 0)
		log_write(status == -ENODEV ? "info" : "error", "cross-checks are off", "reason",
			  error_message(), NULL);
	agent->source.cluster = agent->cluster;
	agent->options.seat.guard.expects_facts = agent->cluster != NULL;
}

static void agent_done(struct agent *agent)
{
	seat_free(agent->seat);
	if (agent->health_server)
		unlink(agent->options.health_socket);
	http_server_free(agent->health_server);
	cluster_free(agent->cluster);
	loop_free(agent->loop);
}

int agent_run(const struct agent_options *options)
{
	CLEANUP_DONE(agent_done)
	struct agent agent = {
		.options = *options,
		.seat_listener = {on_guard_changed, {on_denied}},
		.cluster_listener = {on_pod_seen, on_proxy_seen},
		.public_pages = pages_make(&agent.source, options->metrics_token_file),
		.private_pages = pages_make(&agent.source, NULL),
		.listen_timer.expired = on_listen_timer,
	};

	TRY(check_address(options->metrics_address));
	TRY(loop_new(&agent.loop));
	loop_quit_on_signals(agent.loop);
	start_cross_checks(&agent);
	TRY(seat_new(agent.loop, &agent.options.seat, &agent.seat_listener, &agent.seat));
	agent.source.seat = agent.seat;
	if (options->health_socket && serve_health(&agent) < 0)
		log_warn("there is no health socket", "error", error_message());
	notify_ready();
	TRY(loop_run(agent.loop));
	return seat_failure(agent.seat);
}
