/* What the alarm makes of a time limit. The limits are hours, so the clock has no say. */
#include "base/clock.h"
#include "driver/checkpoint/alarm.h"
#include "support/harness.h"

static const lamina_checkpointing wishes = {.path = "unused", .time_limit = 36000};
static const int64_t LARGE = INT64_C(1) << 43;

static void a_large_checkpoint_is_timed_before_the_limit_is_judged(void **state) {
    Alarm alarm = alarm_create(*state, &wishes, LARGE);
    assert_int_equal(alarm_vote(&alarm), CALL_MEASURE);
    alarm_note_save(&alarm, clock_seconds() - 1000, 0.5);
    assert_int_equal(alarm_vote(&alarm), CALL_NONE);
    alarm_note_save(&alarm, clock_seconds() - 10000, 0.5);
    assert_int_equal(alarm_vote(&alarm), CALL_TIME_LIMIT);
}

static void a_small_one_is_not_nor_one_without_a_limit(void **state) {
    Alarm alarm = alarm_create(*state, &wishes, 1 << 30);
    assert_int_equal(alarm_vote(&alarm), CALL_NONE);
    const lamina_checkpointing unlimited = {.path = "unused"};
    alarm = alarm_create(*state, &unlimited, LARGE);
    assert_int_equal(alarm_vote(&alarm), CALL_NONE);
}

static void one_ranks_limit_holds_for_all(void **state) {
    const Job *job = *state;
    const lamina_checkpointing own = {.path = "unused", .time_limit = job->rank == job->ranks - 1 ? 36000 : 0};
    Alarm alarm = alarm_create(job, &own, LARGE);
    assert_int_equal(alarm_vote(&alarm), CALL_MEASURE);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_large_checkpoint_is_timed_before_the_limit_is_judged),
                                       cmocka_unit_test(a_small_one_is_not_nor_one_without_a_limit),
                                       cmocka_unit_test(one_ranks_limit_holds_for_all)};
    return harness_run(tests, COUNT_OF(tests));
}
