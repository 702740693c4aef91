/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* refuse: fails a guarded pod's connect() at once, and names the pod and the process. */
#pragma once

#include <asm-generic/errno.h>

#include "rule.h"
#include "sender.h"
#include "tally.h"

enum { CONNECT_REFUSED, CONNECT_ALLOWED };

static __always_inline int judge_connect(struct bpf_sock_addr *call, struct pf_address address)
{
	const __u32 index = index_of(&address);
	const __be16 port = (__be16)call->user_port;

	if (!guards_port(index, call->protocol, port))
		return CONNECT_ALLOWED;
	if (is_proxied(index) && bpf_get_netns_cookie(call) != config.host_netns_cookie)
		return CONNECT_ALLOWED;

	const struct sender sender = find_sender(BY_PROCESS, NULL);
	struct pf_report report = {.source.cgroup = sender.pod,
				   .attempt = {.address = address, .port = port}};

	bpf_get_current_comm(report.attempt.process, sizeof(report.attempt.process));
	if (sender.role == PF_ROLE_EXEMPT) {
		count_admitted(&report);
		return CONNECT_ALLOWED;
	}
	if (sender.role == PF_ROLE_OBSERVED || config.observe) {
		count_stopped(&report, PF_LAYER_REFUSE, PF_WOULD_DENY);
		return CONNECT_ALLOWED;
	}
	count_stopped(&report, PF_LAYER_REFUSE, PF_DENIED);
	/* SDKs take this as "no metadata service here". Without it the error is EPERM. */
	if (config.can_set_errno)
		bpf_set_retval(-EHOSTUNREACH);
	return CONNECT_REFUSED;
}

SEC("cgroup/connect4")
int podfence_refuse4(struct bpf_sock_addr *call)
{
	return may_be_guarded(call->user_ip4) ? judge_connect(call, mapped_address(call->user_ip4))
					      : CONNECT_ALLOWED;
}

SEC("cgroup/connect6")
int podfence_refuse6(struct bpf_sock_addr *call)
{
	if (!may_be_guarded(call->user_ip6[3]))
		return CONNECT_ALLOWED;
	return judge_connect(call, (struct pf_address){{call->user_ip6[0], call->user_ip6[1],
							call->user_ip6[2], call->user_ip6[3]}});
}
