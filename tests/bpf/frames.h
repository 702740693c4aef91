/* Builds frames, and runs them through the fence with BPF_PROG_TEST_RUN. Nothing is attached or sent. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "guard/programs.h"

#define METADATA "169.254.169.254"
#define METADATA6 "fd00:ec2::254"
/* Guarded on ports 80 and 32526 only. */
#define WIRESERVER "168.63.129.16"

enum { FRAME_SIZE = 256, POD_DEVICE = 7, NO_DEVICE = 0 };
enum { FIN = 0x01, SYN = 0x02, RST = 0x04, ACK = 0x10 };

struct frame_spec {
	const char *to;
	/* TCP when 0. */
	uint8_t protocol;
	uint16_t port, source_port;
	/* An IPv4 address goes into an IPv6 header. */
	bool mapped;
	/* IPv4's field as it is; for IPv6, any value adds a fragment header. */
	uint16_t fragment;
	uint8_t option_words, vlan_tags;
	bool snap, no_ethernet;
	uint8_t flags;
	uint32_t seq, ack, timestamp;
};

struct frame {
	uint8_t bytes[FRAME_SIZE];
	size_t size;
	bool no_ethernet;
};

struct fence {
	struct programs_settings settings;
	struct maps maps;
	struct programs programs;
};

struct frame frame_build(const struct frame_spec *spec);

/* Guards the three addresses above, and any that `settings` already holds. */
int fence_load(struct fence *fence);
void fence_done(struct fence *fence);
/* Whether the frame is dropped when it came in by `device`; negative if it cannot be run. */
int fence_drops(const struct fence *fence, const struct frame *frame, uint32_t device);
