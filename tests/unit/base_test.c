#include "base/clock.h"
#include "base/loop.h"
#include "base/map.h"
#include "checks.h"
#include "report/prometheus.h"

struct item {
	struct map_entry entry;
	char key[8];
	bool present;
};

static void a_map_agrees_with_an_array_under_random_changes(void **state)
{
	CLEANUP_DONE(map_done) struct map map = {0};
	unsigned short seed[3] = {1, 2, 3};
	static struct item items[500];
	size_t count = 0;

	(void)state;
	EACH (item, items)
		snprintf(item->key, sizeof(item->key), "%d", (int)(item - items));
	for (int i = 0; i < 20000; i++) {
		struct item *item = &items[(size_t)nrand48(seed) % ARRAY_SIZE(items)];

		assert_ptr_equal(MAP_FIND(&map, item->key, struct item, entry), item->present ? item : NULL);
		if (item->present)
			map_remove(&map, &item->entry);
		else
			assert_ok(map_add(&map, &item->entry, item->key));
		item->present = !item->present;
	}
	EACH (item, items)
		count += item->present;
	MAP_EACH (item, &map, struct item, entry) {
		assert_true(TAKE_AND_SET(item->present, false));
		map_remove(&map, &item->entry);
		count--;
	}
	assert_int_equal(count, 0);
	assert_int_equal(map.count, 0);
}

struct race {
	struct loop *loop;
	struct loop_timer first, stopped, last;
	char order[4];
};

static void on_first(struct loop_timer *timer)
{
	struct race *race = CONTAINER_OF(timer, struct race, first);

	race->order[strlen(race->order)] = 'a';
	loop_timer_stop(race->loop, &race->stopped);
}

static void on_stopped(struct loop_timer *timer)
{
	(void)timer;
	fail_msg("a timer ran after it was stopped");
}

static void on_last(struct loop_timer *timer)
{
	struct race *race = CONTAINER_OF(timer, struct race, last);

	race->order[strlen(race->order)] = 'z';
	loop_quit(race->loop);
}

static void a_timer_may_stop_another_that_is_already_due(void **state)
{
	struct race race = {
		.first.expired = on_first, .stopped.expired = on_stopped, .last.expired = on_last};

	(void)state;
	assert_ok(loop_new(&race.loop));
	loop_timer_start(race.loop, &race.last, 0);
	loop_timer_start(race.loop, &race.first, -60000);
	loop_timer_start(race.loop, &race.stopped, -30000);
	assert_ok(loop_run(race.loop));
	assert_string_equal(race.order, "az");
	loop_free(race.loop);
}

static int fail_inside(void)
{
	return TRY_WITH(error_set(-ENOENT, "no such %s", "thing"), "reading %d", 7);
}

static void an_error_gains_context_on_its_way_up(void **state)
{
	(void)state;
	assert_int_equal(fail_inside(), -ENOENT);
	assert_string_equal(error_message(), "reading 7: no such thing");
}

static void times_are_read_in_any_zone(void **state)
{
	char text[CLOCK_TEXT_SIZE];
	int64_t ms;

	(void)state;
	assert_ok(clock_parse_time("2027-01-31T12:00:00.123456+02:00", &ms));
	assert_string_equal(clock_format_time(ms, text), "2027-01-31T10:00:00Z");
	assert_ok(clock_parse_time("2027-01-31T12:00:00-03:30", &ms));
	assert_string_equal(clock_format_time(ms, text), "2027-01-31T15:30:00Z");
	assert_fails(clock_parse_time("2027-01-31T12:00:00+2", &ms), -EINVAL, "is not a time");
	assert_ok(clock_parse_time("2027-01-31", &ms));
	assert_string_equal(clock_format_time(ms, text), "2027-01-31T00:00:00Z");
	assert_fails(clock_parse_time("31/01/2027", &ms), -EINVAL, "is not a time");
	assert_string_equal(clock_format_span(5400000, text), "90m");
}

static void findings_of_one_object_share_a_series_and_names_stay_text(void **state)
{
	CLEANUP_DONE(text_stream_done) struct text_stream page = {0};
	CLEANUP_DONE(findings_done) struct findings findings = {0};
	const struct finding finding = {
		.check = "c", .kind = "Pod", .namespace = "n", .name = "a\"}\\\n\xff", .message = "m"};

	(void)state;
	assert_ok(findings_add(&findings, &finding));
	assert_ok(findings_add(&findings, &finding));
	assert_ok(text_stream_open(&page));
	assert_ok(prometheus_write_findings(page.out, &findings));
	assert_ok(text_stream_finish(&page));
	assert_contains(page.text, "gauge\npodfence_findings{check=\"c\",severity=\"info\",namespace=\"n\","
				   "name=\"a\\\"}\\\\\\\\x0a\\\\xff\"} 2\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_agrees_with_an_array_under_random_changes),
		cmocka_unit_test(a_timer_may_stop_another_that_is_already_due),
		cmocka_unit_test(an_error_gains_context_on_its_way_up),
		cmocka_unit_test(times_are_read_in_any_zone),
		cmocka_unit_test(findings_of_one_object_share_a_series_and_names_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
