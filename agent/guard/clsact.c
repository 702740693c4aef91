#include "guard/clsact.h"

#include <bpf/libbpf.h>
#include <linux/pkt_cls.h>
#include <linux/pkt_sched.h>

#include "base/text.h"
#include "guard/netlink.h"

/* Two handles ("pf"), so that a new filter is in place before the old one goes. */
enum { FIRST_HANDLE = 0x70660001, HANDLE_COUNT = 2, TOP_PRIORITY = 1, PRIORITY_SHIFT = 16 };

struct filter {
	uint32_t handle, priority, program_id;
};

/* A device's egress filters, in the order in which they run. */
struct survey {
	struct netlink_reader reader;
	struct filter ours[HANDLE_COUNT];
	size_t our_count;
	bool any, ours_first;
	uint32_t last_priority;
};

struct qdisc_search {
	struct netlink_reader reader;
	int ifindex;
	bool ingress_only;
};

static struct bpf_tc_hook hook_of(int ifindex)
{
	return (struct bpf_tc_hook){
		.sz = sizeof(struct bpf_tc_hook), .ifindex = ifindex, .attach_point = BPF_TC_EGRESS};
}

static bool is_kind(const struct nlattr *const attributes[], const char *kind)
{
	return attributes[TCA_KIND] && text_equal(mnl_attr_get_str(attributes[TCA_KIND]), kind);
}

static int read_filter(struct netlink_reader *reader, const struct nlmsghdr *message)
{
	struct survey *survey = CONTAINER_OF(reader, struct survey, reader);
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);
	const struct nlattr *attributes[TCA_MAX + 1] = {0}, *options[TCA_BPF_MAX + 1] = {0};

	NETLINK_ATTRIBUTES(message, *header, attributes);
	if (attributes[TCA_CHAIN] && mnl_attr_get_u32(attributes[TCA_CHAIN]) != 0)
		return 0;
	survey->last_priority = header->tcm_info >> PRIORITY_SHIFT;
	/* Each priority is announced by an entry that is no filter. */
	if (!header->tcm_handle)
		return 0;
	if (is_kind(attributes, "bpf") && header->tcm_handle - FIRST_HANDLE < HANDLE_COUNT &&
	    survey->our_count < HANDLE_COUNT && attributes[TCA_OPTIONS]) {
		NETLINK_NESTED(attributes[TCA_OPTIONS], options);
		survey->ours[survey->our_count++] =
			(struct filter){header->tcm_handle, survey->last_priority,
					options[TCA_BPF_ID] ? mnl_attr_get_u32(options[TCA_BPF_ID]) : 0};
		survey->ours_first |= !survey->any;
	}
	survey->any = true;
	return 0;
}

static int take_survey(int ifindex, struct survey *survey)
{
	*survey = (struct survey){.reader.read = read_filter};
	return netlink_dump_tc(RTM_GETTFILTER, ifindex, TC_H_MAKE(TC_H_CLSACT, TC_H_MIN_EGRESS),
			       &survey->reader);
}

static int read_qdisc(struct netlink_reader *reader, const struct nlmsghdr *message)
{
	struct qdisc_search *search = CONTAINER_OF(reader, struct qdisc_search, reader);
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);
	const struct nlattr *attributes[TCA_MAX + 1] = {0};

	NETLINK_ATTRIBUTES(message, *header, attributes);
	search->ingress_only |= header->tcm_ifindex == search->ifindex && is_kind(attributes, "ingress");
	return 0;
}

/* An ingress qdisc has clsact's place, and would take an egress filter without a word, for ingress. */
static int prepare_qdisc(int ifindex)
{
	struct qdisc_search search = {.reader.read = read_qdisc, .ifindex = ifindex};
	struct bpf_tc_hook hook = hook_of(ifindex);
	const int status = bpf_tc_hook_create(&hook);

	if (status != -EEXIST)
		return status < 0 ? error_errno("cannot add a clsact qdisc") : 0;
	TRY(netlink_dump_tc(RTM_GETQDISC, ifindex, 0, &search.reader));
	if (search.ingress_only)
		return error_set(
			-EBUSY,
			"another program's ingress qdisc leaves no place for clsact. Have that program "
			"use clsact, or use Linux 6.6 or later");
	return 0;
}

static int put_filter(int ifindex, struct filter filter, struct program program)
{
	const struct bpf_tc_hook hook = hook_of(ifindex);
	struct bpf_tc_opts options = {.sz = sizeof(options),
				      .prog_fd = program.fd,
				      .flags = BPF_TC_F_REPLACE,
				      .handle = filter.handle,
				      .priority = filter.priority};

	if (filter.program_id == program.id)
		return 0;
	return bpf_tc_attach(&hook, &options) < 0 ? error_errno("cannot add a clsact filter") : 0;
}

/* Removes all of ours but the first `kept`. */
static int remove_filters(int ifindex, struct survey *survey, size_t kept)
{
	const struct bpf_tc_hook hook = hook_of(ifindex);

	for (; survey->our_count > kept; survey->our_count--) {
		const struct filter *filter = &survey->ours[survey->our_count - 1];
		const struct bpf_tc_opts options = {
			.sz = sizeof(options), .handle = filter->handle, .priority = filter->priority};

		if (bpf_tc_detach(&hook, &options) < 0 && errno != ENOENT)
			return error_errno("cannot remove a clsact filter");
	}
	return 0;
}

bool clsact_is_first(int ifindex)
{
	struct survey survey;

	return take_survey(ifindex, &survey) == 0 && survey.ours_first;
}

int clsact_keep_first(int ifindex, struct program program)
{
	struct survey survey;

	TRY(take_survey(ifindex, &survey));
	TRY(remove_filters(ifindex, &survey, 1));
	if (survey.ours_first)
		return put_filter(ifindex, survey.ours[0], program);
	TRY(prepare_qdisc(ifindex));

	/* Within a priority, the newest filter runs first. */
	const uint32_t handle =
		survey.our_count && survey.ours[0].handle == FIRST_HANDLE ? FIRST_HANDLE + 1 : FIRST_HANDLE;
	const int status = put_filter(ifindex, (struct filter){handle, TOP_PRIORITY, 0}, program);

	if (status == 0) {
		TRY(remove_filters(ifindex, &survey, 0));
		return 1;
	}
	if (status != -EINVAL || !survey.last_priority)
		return status;
	TRY(put_filter(ifindex,
		       survey.our_count ? survey.ours[0]
					: (struct filter){handle, survey.last_priority + 1, 0},
		       program));
	return error_set(-EBUSY,
			 "another program's filter of another kind holds priority 1, so packets may skip the "
			 "fence. Give that filter a later priority, or use Linux 6.6 or later");
}

int clsact_remove(int ifindex)
{
	struct survey survey;

	TRY(take_survey(ifindex, &survey));
	return remove_filters(ifindex, &survey, 0);
}
