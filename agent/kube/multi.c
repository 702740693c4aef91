#include "kube/multi.h"

#include "base/error.h"
#include "base/list.h"

struct kube_socket {
	struct loop_watch watch;
	struct kube_multi *multi;
	struct kube_socket *next;
};

static void act(struct kube_multi *multi, curl_socket_t fd, int events)
{
	int count;

	curl_multi_socket_action(multi->curl, fd, events, &count);
	for (const CURLMsg *message; (message = curl_multi_info_read(multi->curl, &count));)
		if (message->msg == CURLMSG_DONE)
			multi->finished(message->easy_handle, message->data.result);
}

static void on_ready(struct loop_watch *watch, short events)
{
	act(CONTAINER_OF(watch, struct kube_socket, watch)->multi, watch->fd,
	    (events & (POLLIN | POLLHUP) ? CURL_CSELECT_IN : 0) | (events & POLLOUT ? CURL_CSELECT_OUT : 0) |
		    (events & (POLLERR | POLLNVAL) ? CURL_CSELECT_ERR : 0));
}

static void on_timer(struct loop_timer *timer)
{
	act(CONTAINER_OF(timer, struct kube_multi, timer), CURL_SOCKET_TIMEOUT, 0);
}

static void drop_socket(struct kube_multi *multi, struct kube_socket **link)
{
	struct kube_socket *socket = TAKE_AND_SET(*link, (*link)->next);

	loop_watch_stop(multi->loop, &socket->watch);
	free(socket);
}

static int set_socket(CURL *easy, curl_socket_t fd, int what, void *context, void *assigned)
{
	struct kube_multi *multi = context;
	struct kube_socket **link = &multi->sockets;

	(void)easy, (void)assigned;
	while (*link && (*link)->watch.fd != fd)
		link = &(*link)->next;
	if (what == CURL_POLL_REMOVE) {
		if (*link)
			drop_socket(multi, link);
		return 0;
	}
	/* Without memory this one transfer times out; an error here would end them all. */
	if (!*link && !(*link = calloc(1, sizeof(**link))))
		return 0;
	(*link)->multi = multi;
	(*link)->watch.ready = on_ready;
	loop_watch_start(multi->loop, &(*link)->watch, fd,
			 (short)((what & CURL_POLL_IN ? POLLIN : 0) | (what & CURL_POLL_OUT ? POLLOUT : 0)));
	return 0;
}

static int set_timer(CURLM *curl, long delay_ms, void *context)
{
	struct kube_multi *multi = context;

	(void)curl;
	if (delay_ms < 0)
		loop_timer_stop(multi->loop, &multi->timer);
	else
		/* Our clock counts whole milliseconds, and libcurl does not ask again for a timer that was
		 * early. */
		loop_timer_start(multi->loop, &multi->timer, delay_ms ? delay_ms + 1 : 0);
	return 0;
}

int kube_multi_init(struct kube_multi *multi, struct loop *loop)
{
	multi->loop = loop;
	multi->timer.expired = on_timer;
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(multi->curl = curl_multi_init()))
		return error_set(-ENOMEM, "cannot start libcurl");
	curl_multi_setopt(multi->curl, CURLMOPT_SOCKETFUNCTION, set_socket);
	curl_multi_setopt(multi->curl, CURLMOPT_SOCKETDATA, multi);
	curl_multi_setopt(multi->curl, CURLMOPT_TIMERFUNCTION, set_timer);
	curl_multi_setopt(multi->curl, CURLMOPT_TIMERDATA, multi);
	return 0;
}

void kube_multi_done(struct kube_multi *multi)
{
	if (!multi->curl)
		return;
	curl_multi_cleanup(TAKE(multi->curl));
	curl_global_cleanup();
	loop_timer_stop(multi->loop, &multi->timer);
	while (multi->sockets)
		drop_socket(multi, &multi->sockets);
}
