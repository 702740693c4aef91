#include "frames.h"

#include <bpf/bpf.h>
#include <linux/if_ether.h>
#include <linux/pkt_cls.h>
#include <string.h>

#include "base/error.h"
#include "guard/ledger.h"

enum { TCP_WORDS = 8, TIMESTAMP_OPTION = 0x080a, NOP_OPTIONS = 0x0101, MSS_OPTION = 0x020405b4 };

static void put(struct frame *frame, uint64_t value, size_t size)
{
	while (size-- > 0)
		frame->bytes[frame->size++] = (uint8_t)(value >> size * 8);
}

static void put_address(struct frame *frame, const struct in6_addr *address, size_t size)
{
	memcpy(frame->bytes + frame->size, address->s6_addr + sizeof(*address) - size, size);
	frame->size += size;
}

static void put_ethernet(struct frame *frame, const struct frame_spec *spec, uint16_t ethertype)
{
	put(frame, 0x020000000001, ETH_ALEN);
	put(frame, 0x020000000002, ETH_ALEN);
	for (unsigned tag = 0; tag < spec->vlan_tags; tag++)
		put(frame, (uint32_t)(tag % 2 ? ETH_P_8021AD : ETH_P_8021Q) << 16, 4);
	if (spec->snap)
		put(frame, 0x0064aaaa03000000, 8);
	put(frame, ethertype, 2);
}

/* The options are laid out as Linux sends them. */
static void put_transport(struct frame *frame, const struct frame_spec *spec)
{
	put(frame, spec->source_port ?: 40000, 2);
	put(frame, spec->port, 2);
	put(frame, spec->seq, 4);
	put(frame, spec->ack, 4);
	put(frame, TCP_WORDS << 12 | spec->flags, 2);
	put(frame, 0, 6);
	if (spec->flags & SYN)
		put(frame, MSS_OPTION, 4);
	put(frame, NOP_OPTIONS << 16 | TIMESTAMP_OPTION, 4);
	put(frame, spec->timestamp, 4);
	if (!(spec->flags & SYN))
		put(frame, 0, 4);
}

struct frame frame_build(const struct frame_spec *spec)
{
	const uint8_t protocol = spec->protocol ?: IPPROTO_TCP;
	struct frame frame = {.no_ethernet = spec->no_ethernet};
	struct in6_addr from, to;

	if (address_parse(spec->to, &to) < 0)
		abort();

	const bool ipv4 = IN6_IS_ADDR_V4MAPPED(&to) && !spec->mapped;

	address_parse(ipv4 ? "10.0.0.2" : "fd00:10::2", &from);
	if (!spec->no_ethernet)
		put_ethernet(&frame, spec, ipv4 ? ETH_P_IP : ETH_P_IPV6);
	if (ipv4) {
		put(&frame,
		    (0x45U + spec->option_words) << 24 | (20U + 4U * (spec->option_words + TCP_WORDS)), 4);
		put(&frame, spec->fragment, 4);
		put(&frame, 64U << 24 | (unsigned)protocol << 16, 4);
	} else {
		put(&frame, 0x60000000, 4);
		put(&frame,
		    4U * TCP_WORDS << 16 | (unsigned)(spec->fragment ? IPPROTO_FRAGMENT : protocol) << 8 | 64,
		    4);
	}
	put_address(&frame, &from, ipv4 ? 4 : 16);
	put_address(&frame, &to, ipv4 ? 4 : 16);
	/* Options and extension headers hold port 53 wherever a careless reader would look for the port. */
	for (unsigned word = 0; ipv4 && word < spec->option_words; word++)
		put(&frame, 0x00350035, 4);
	if (!ipv4 && spec->fragment)
		put(&frame, (uint64_t)protocol << 56 | (uint64_t)0x35 << 32, 8);
	put_transport(&frame, spec);
	return frame;
}

int fence_load(struct fence *fence)
{
	TRY(destinations_add_text(&fence->settings.destinations, METADATA));
	TRY(destinations_add_text(&fence->settings.destinations, METADATA6));
	TRY(destinations_add_text(&fence->settings.destinations, WIRESERVER ":80,32526"));
	TRY(programs_check_capabilities());
	TRY(programs_load(&fence->programs, &fence->settings, &fence->maps));
	return ledger_prepare(&fence->maps);
}

void fence_done(struct fence *fence)
{
	programs_done(&fence->programs);
	maps_done(&fence->maps);
}

int fence_drops(const struct fence *fence, const struct frame *frame, uint32_t device)
{
	const struct __sk_buff context = {.ingress_ifindex = device};
	struct bpf_test_run_opts run = {.sz = sizeof(run),
					.data_in = frame->bytes,
					.data_size_in = (uint32_t)frame->size,
					.ctx_in = &context,
					.ctx_size_in = sizeof(context)};

	if (bpf_prog_test_run_opts(
		    frame->no_ethernet ? fence->programs.fence_ip.fd : fence->programs.fence.fd, &run) < 0)
		return error_errno("cannot run the fence");
	/* Any other verdict would end the chain for the programs behind it. */
	if (run.retval != TC_ACT_SHOT && run.retval != (uint32_t)TC_ACT_UNSPEC)
		return error_set(-EINVAL, "the fence returned %u", run.retval);
	return run.retval == TC_ACT_SHOT;
}
