#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "frames.h"
#include "model.h"

enum { EXEMPT_POD = 4242, ROOT_CGROUP = 1, WINDOW = 512 * 1024, RANDOM_FRAMES = 50000 };

#define FROM(device, ...) drops(*state, &(struct frame_spec){.to = __VA_ARGS__}, device)
#define DROPS(...) assert_true(FROM(POD_DEVICE, __VA_ARGS__))
#define LETS_BY(...) assert_false(FROM(POD_DEVICE, __VA_ARGS__))

static void expect_success(int status)
{
	if (status < 0)
		fail_msg("%s", error_message());
}

static bool drops(const struct fence *fence, const struct frame_spec *spec, uint32_t device)
{
	const struct frame frame = frame_build(spec);
	const int dropped = fence_drops(fence, &frame, device);

	expect_success(dropped);
	return dropped;
}

static int load(void **state)
{
	static struct fence fence;

	fence = (struct fence){0};
	expect_success(fence_load(&fence));
	*state = &fence;
	return 0;
}

static int unload(void **state)
{
	fence_done(*state);
	return 0;
}

static void set_role(const struct fence *fence, uint64_t cgroup, uint32_t role)
{
	expect_success(MAPS_PUT(&fence->maps, MAP_ROLES, &cgroup, &role));
}

/* As the pass program does, `age_ms` ago. */
static void note_pass(const struct fence *fence, uint32_t seq, uint32_t ack, uint32_t timestamp,
		      int64_t age_ms)
{
	const struct pf_pass_key key = {htonl(seq), htonl(ack), htonl(timestamp)};
	const struct pf_pass pass = {.owner = EXEMPT_POD,
				     .noted_ns = (uint64_t)(clock_monotonic_ms() - age_ms) * NS_PER_MS};

	set_role(fence, EXEMPT_POD, PF_ROLE_EXEMPT);
	expect_success(MAPS_PUT(&fence->maps, MAP_PASSES, &key, &pass));
}

static struct pf_counts counts_of(const struct fence *fence, struct pf_source source)
{
	struct pf_tally tally = {0};

	MAPS_GET(&fence->maps, MAP_TALLIES, &source, &tally);
	return tally.counts;
}

static void drops_every_spelling_of_a_guarded_address(void **state)
{
	DROPS(METADATA, .port = 80, .flags = SYN);
	DROPS(METADATA, IPPROTO_UDP, .port = 80);
	DROPS(METADATA, IPPROTO_ICMP);
	DROPS(METADATA, .port = 80, .mapped = true);
	DROPS(METADATA6, .port = 80, .flags = SYN);
	DROPS(METADATA, .port = 80, .no_ethernet = true);
	DROPS(METADATA6, .port = 80, .no_ethernet = true);
	assert_int_equal(counts_of(*state, (struct pf_source){.ifindex = POD_DEVICE})
				 .stopped[PF_DENIED][PF_LAYER_FENCE],
			 7);
}

static void leaves_the_neighbours_alone(void **state)
{
	static const char *const neighbours[] = {"169.254.169.253", "169.254.169.123", "169.254.170.23",
						 "169.254.20.10",   "fd00:ec2::23",    "fd00:ec3::254",
						 "::a9fe:a9fe",     "0.0.2.84"};

	EACH (address, neighbours) {
		LETS_BY(*address, .port = 80, .flags = SYN);
		LETS_BY(*address, .port = 80, .vlan_tags = 1);
		LETS_BY(*address, .port = 80, .no_ethernet = true);
	}
	assert_int_equal(counts_of(*state, (struct pf_source){.ifindex = POD_DEVICE}).last.time_ns, 0);
}

static void leaves_dns_and_ntp_open(void **state)
{
	LETS_BY(METADATA, IPPROTO_UDP, .port = 53);
	LETS_BY(METADATA, .port = 53, .flags = SYN);
	LETS_BY(METADATA6, IPPROTO_UDP, .port = 123);
	LETS_BY(METADATA, IPPROTO_UDP, .port = 53, .option_words = 2);
	DROPS(METADATA, IPPROTO_UDP, .port = 80, .source_port = 53);
}

static void nothing_passes_as_dns(void **state)
{
	DROPS(METADATA, IPPROTO_UDP, .port = 53, .fragment = 0x2000);
	DROPS(METADATA, .port = 53, .fragment = 1);
	DROPS(METADATA6, .port = 53, .fragment = 1);
	DROPS(METADATA6, IPPROTO_DSTOPTS, .port = 53);
	DROPS(METADATA, .port = 80, .option_words = 1);
	DROPS(METADATA, IPPROTO_IPIP, .port = 53);
}

static void guards_only_the_listed_ports(void **state)
{
	DROPS(WIRESERVER, .port = 80);
	DROPS(WIRESERVER, .port = 32526);
	DROPS(WIRESERVER, .port = 53, .fragment = 1);
	LETS_BY(WIRESERVER, IPPROTO_UDP, .port = 53);
	LETS_BY(WIRESERVER, IPPROTO_UDP, .port = 67);
	LETS_BY(WIRESERVER, .port = 50000, .flags = SYN | ACK);
	LETS_BY(WIRESERVER, IPPROTO_ICMP);
}

static void looks_behind_tags(void **state)
{
	for (uint8_t tags = 1; tags <= 12; tags++) {
		DROPS(METADATA, .port = 80, .vlan_tags = tags);
		DROPS(METADATA6, .port = 80, .vlan_tags = tags);
	}
	DROPS(METADATA, .port = 80, .vlan_tags = 1, .snap = true);
	LETS_BY(METADATA, IPPROTO_UDP, .port = 53, .vlan_tags = 2);
}

static void a_pass_admits_its_own_segment_on_each_stacked_device(void **state)
{
	note_pass(*state, 1000, 0, 77, 0);
	DROPS(METADATA, .port = 80, .flags = SYN, .seq = 1001, .timestamp = 77);
	DROPS(METADATA, .port = 80, .flags = SYN, .seq = 1000, .timestamp = 78);
	LETS_BY(METADATA, .port = 80, .flags = SYN, .seq = 1000, .timestamp = 77);
	LETS_BY(METADATA, .port = 80, .flags = SYN, .seq = 1000, .timestamp = 77, .vlan_tags = 1);
}

static void a_used_pass_serves_no_other_flow(void **state)
{
	note_pass(*state, 1000, 0, 77, 0);
	LETS_BY(METADATA, .port = 80, .flags = SYN, .seq = 1000, .timestamp = 77);
	DROPS(METADATA, .port = 80, .source_port = 40001, .flags = SYN, .seq = 1000, .timestamp = 77);
	assert_true(FROM(POD_DEVICE + 1, METADATA, .port = 80, .flags = SYN, .seq = 1000, .timestamp = 77));
}

static void an_old_pass_is_void(void **state)
{
	note_pass(*state, 1000, 0, 77, 4000);
	DROPS(METADATA, .port = 80, .flags = SYN, .seq = 1000, .timestamp = 77);
}

static void a_flow_admits_only_what_continues_it(void **state)
{
	/* The numbers wrap around in the window. */
	const uint32_t seq = UINT32_MAX - 10, ack = 5000000;

	note_pass(*state, seq, ack, 77, 0);
	LETS_BY(METADATA, .port = 80, .flags = ACK, .seq = seq, .ack = ack, .timestamp = 77);
	LETS_BY(METADATA, .port = 80, .flags = ACK, .seq = seq + 65000, .ack = ack);
	LETS_BY(METADATA, .port = 80, .flags = RST, .seq = seq);
	DROPS(METADATA, .port = 80, .flags = RST, .seq = seq + 2);
	DROPS(METADATA, .port = 80, .flags = ACK, .seq = seq + WINDOW + 1, .ack = ack);
	DROPS(METADATA, .port = 80, .flags = ACK, .seq = seq + 1, .ack = ack + WINDOW + 1);
	DROPS(METADATA, .port = 80, .flags = SYN | ACK, .seq = seq + 1, .ack = ack);
	DROPS(METADATA, .port = 80, .source_port = 40001, .flags = ACK, .seq = seq + 1, .ack = ack);
	assert_true(FROM(POD_DEVICE + 1, METADATA, .port = 80, .flags = ACK, .seq = seq + 1, .ack = ack));
}

static void revoking_ends_passes_and_flows(void **state)
{
	note_pass(*state, 1000, 2000, 77, 0);
	LETS_BY(METADATA, .port = 80, .flags = ACK, .seq = 1000, .ack = 2000, .timestamp = 77);
	set_role(*state, EXEMPT_POD, PF_ROLE_GUARDED);
	DROPS(METADATA, .port = 80, .flags = ACK, .seq = 1000, .ack = 2000, .timestamp = 77);
	DROPS(METADATA, .port = 80, .flags = ACK, .seq = 1001, .ack = 2000);
}

/* A test run gives the frame a socket of this process, which is no TCP socket. */
static void a_local_socket_is_the_nodes_only_outside_kubepods(void **state)
{
	const struct fence *fence = *state;
	struct pf_totals totals;

	assert_false(FROM(NO_DEVICE, METADATA, IPPROTO_UDP, .port = 80));
	assert_true(FROM(NO_DEVICE, METADATA, .port = 80, .flags = RST));
	assert_true(MAPS_GET(&fence->maps, MAP_TOTALS, ONLY_ENTRY, &totals));
	assert_int_equal(totals.stray, 1);
	set_role(fence, ROOT_CGROUP, PF_ROLE_KUBEPODS);
	assert_true(FROM(NO_DEVICE, METADATA, IPPROTO_UDP, .port = 80));
}

static void observing_counts_and_lets_by(void **state)
{
	struct fence *fence = *state;

	fence_done(fence);
	fence->settings.observe = true;
	expect_success(fence_load(fence));
	LETS_BY(METADATA, IPPROTO_UDP, .port = 80);

	const struct pf_counts counts = counts_of(fence, (struct pf_source){.ifindex = POD_DEVICE});

	assert_int_equal(counts.stopped[PF_WOULD_DENY][PF_LAYER_FENCE], 1);
	assert_int_equal(counts.stopped[PF_DENIED][PF_LAYER_FENCE], 0);
}

static void guards_the_last_of_sixteen_destinations(void **state)
{
	struct fence *fence = *state;
	char text[DESTINATION_TEXT_SIZE];

	fence_done(fence);
	for (int i = 1; fence->settings.destinations.count < DESTINATION_LIMIT; i++) {
		snprintf(text, sizeof(text), "192.0.2.%d:1,2,3,4,5,6,7,8", i);
		expect_success(destinations_add_text(&fence->settings.destinations, text));
	}
	expect_success(fence_load(fence));
	DROPS("192.0.2.13", .port = 8);
	LETS_BY("192.0.2.13", .port = 9);
	LETS_BY("192.0.2.14", .port = 8);
}

/* Each load draws another hash, and the first draw often puts two of these in one slot. */
static void guards_each_destination_under_any_hash(void **state)
{
	struct fence *fence = *state;
	char texts[DESTINATION_LIMIT - 3][DESTINATION_TEXT_SIZE] = {"2001:db8::", "2001:db8::a9fe:a9fe"};
	unsigned short seed[3] = {4, 5, 6};

	for (int round = 0; round < 12; round++) {
		fence_done(fence);
		*fence = (struct fence){0};
		EACH (text, texts) {
			if (text - texts >= 2)
				snprintf(*text, sizeof(*text), "10.%ld.%ld.%td", nrand48(seed) % 256,
					 nrand48(seed) % 256, text - texts);
			expect_success(destinations_add_text(&fence->settings.destinations, *text));
		}
		expect_success(fence_load(fence));
		EACH (text, texts)
			DROPS(*text, .port = 80);
		DROPS(METADATA, .port = 80);
		LETS_BY("2001:db9::", .port = 80);
	}
}

static void no_count_is_lost_when_the_tallies_are_full(void **state)
{
	const struct fence *fence = *state;
	CLEANUP_DONE(tallies_done) struct tallies tallies = {0};
	const uint32_t devices = 5000;
	uint64_t total = 0;

	for (uint32_t device = 1; device <= devices; device++)
		assert_true(FROM(device, METADATA, IPPROTO_UDP, .port = 80));
	expect_success(MAPS_LIST(&fence->maps, MAP_TALLIES, &tallies));
	LIST_EACH (tally, &tallies)
		total += tally->counts.stopped[PF_DENIED][PF_LAYER_FENCE];
	assert_true(tallies.count < devices);
	assert_int_equal(total, devices);
}

static uint32_t below(unsigned short seed[3], uint32_t limit)
{
	return (uint32_t)nrand48(seed) % limit;
}

static struct frame random_frame(unsigned short seed[3])
{
	static const char *const addresses[] = {METADATA, METADATA6, WIRESERVER, "169.254.169.253",
						"fd00:ec2::23"};
	static const uint8_t protocols[] = {IPPROTO_TCP,  IPPROTO_UDP,    IPPROTO_UDP,
					    IPPROTO_ICMP, IPPROTO_ICMPV6, IPPROTO_ROUTING};
	static const uint16_t ports[] = {80, 53, 123, 32526, 443, 0};
	struct frame_spec spec = {.to = addresses[below(seed, ARRAY_SIZE(addresses))]};

	spec.protocol = protocols[below(seed, ARRAY_SIZE(protocols))];
	spec.port = ports[below(seed, ARRAY_SIZE(ports))];
	spec.mapped = !below(seed, 4);
	spec.fragment = (uint16_t)(below(seed, 6) ? 0 : 1U << below(seed, 16));
	spec.option_words = below(seed, 4) ? 0 : (uint8_t)below(seed, 11);
	spec.vlan_tags = below(seed, 3) ? 0 : (uint8_t)below(seed, 11);
	spec.snap = !below(seed, 10);
	spec.no_ethernet = !below(seed, 5);
	spec.flags = (uint8_t)below(seed, 256);

	struct frame frame = frame_build(&spec);

	for (uint32_t changes = below(seed, 4); changes > 0; changes--) {
		const uint32_t at = below(seed, (uint32_t)frame.size);

		frame.bytes[at] = (uint8_t)below(seed, 256);
	}
	if (!below(seed, 4))
		frame.size -= below(seed, (uint32_t)frame.size - 14);
	return frame;
}

static void agrees_with_the_model_on_random_frames(void **state)
{
	const struct fence *fence = *state;
	unsigned short seed[3] = {1, 2, 3};
	unsigned verdicts[2] = {0};

	for (unsigned i = 0; i < RANDOM_FRAMES; i++) {
		const struct frame frame = random_frame(seed);
		const int dropped = fence_drops(fence, &frame, POD_DEVICE);

		/* Newer kernels refuse to run a frame that is cut short within its IP header. */
		if (dropped == -EINVAL && frame.size < 54)
			continue;
		expect_success(dropped);
		if (dropped != model_drops(&fence->settings.destinations, &frame))
			fail_msg("frame %u: the fence %s it", i, dropped ? "drops" : "lets by");
		verdicts[dropped]++;
	}
	assert_true(verdicts[0] > RANDOM_FRAMES / 5 && verdicts[1] > RANDOM_FRAMES / 5);
}

#define FENCE_TEST(test) cmocka_unit_test_setup_teardown(test, load, unload)

/* An argument is a pattern for the tests to run. */
int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		FENCE_TEST(drops_every_spelling_of_a_guarded_address),
		FENCE_TEST(leaves_the_neighbours_alone),
		FENCE_TEST(leaves_dns_and_ntp_open),
		FENCE_TEST(nothing_passes_as_dns),
		FENCE_TEST(guards_only_the_listed_ports),
		FENCE_TEST(looks_behind_tags),
		FENCE_TEST(a_pass_admits_its_own_segment_on_each_stacked_device),
		FENCE_TEST(a_used_pass_serves_no_other_flow),
		FENCE_TEST(an_old_pass_is_void),
		FENCE_TEST(a_flow_admits_only_what_continues_it),
		FENCE_TEST(revoking_ends_passes_and_flows),
		FENCE_TEST(a_local_socket_is_the_nodes_only_outside_kubepods),
		FENCE_TEST(observing_counts_and_lets_by),
		FENCE_TEST(guards_the_last_of_sixteen_destinations),
		FENCE_TEST(guards_each_destination_under_any_hash),
		FENCE_TEST(no_count_is_lost_when_the_tallies_are_full),
		FENCE_TEST(agrees_with_the_model_on_random_frames),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
