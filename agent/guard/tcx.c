#include "guard/tcx.h"

#include <bpf/bpf.h>

#include "base/cleanup.h"
#include "base/error.h"

/* From Linux 6.6's <linux/bpf.h>, which older build machines lack. */
#define ATTACH_TCX_EGRESS ((enum bpf_attach_type)47)
enum { ATTACH_BEFORE = 1U << 3, PROGRAMS_PER_HOOK = 64 };

/* The id of the program that runs first, or 0 if there is none. */
static int query_first(int ifindex, uint32_t *first)
{
	uint32_t ids[PROGRAMS_PER_HOOK] = {0}, count = PROGRAMS_PER_HOOK, flags;
	const int status = bpf_prog_query(ifindex, ATTACH_TCX_EGRESS, 0, &flags, ids, &count);

	*first = ids[0];
	return status;
}

bool tcx_is_supported(int ifindex)
{
	uint32_t first;

	return query_first(ifindex, &first) != -EINVAL;
}

static int open_if_first(const char *links, int ifindex, struct bpf_link_info *info)
{
	CLEANUP(close) int fd = link_open((struct link_name){links, FENCE_LINK, (uint64_t)ifindex}, info);
	uint32_t first;

	/* tcx reports its device where XDP does. */
	if (fd < 0 || info->xdp.ifindex != (uint32_t)ifindex || query_first(ifindex, &first) < 0 ||
	    first != info->prog_id)
		return -1;
	return TAKE_FD(fd);
}

bool tcx_is_first(const char *links, int ifindex)
{
	struct bpf_link_info info;
	CLEANUP(close) const int fd = open_if_first(links, ifindex, &info);

	return fd >= 0;
}

int tcx_keep_first(const char *links, int ifindex, struct program program)
{
	const struct bpf_link_create_opts at_head = {.sz = sizeof(at_head), .flags = ATTACH_BEFORE};
	struct bpf_link_info info;
	CLEANUP(close) const int pinned = open_if_first(links, ifindex, &info);

	if (pinned >= 0)
		return link_run(pinned, &info, program);

	CLEANUP(close) const int fd = bpf_link_create(program.fd, ifindex, ATTACH_TCX_EGRESS, &at_head);

	if (fd < 0)
		return error_errno("tcx");
	TRY(link_replace((struct link_name){links, FENCE_LINK, (uint64_t)ifindex}, fd));
	return 1;
}
