#include "support/harness.h"
#include "terminal/forecast.h"

#include <math.h>

/* 100 iterations a second, up to `iterations`. */
static Estimate estimate_after(int64_t iterations, int64_t limit, double target, double (*residual)(double seconds)) {
    Forecast forecast = {.max_iterations = limit};
    for (int64_t i = 0; i <= iterations; i++) {
        const double seconds = (double)i / 100;
        forecast_add(&forecast, &(lamina_progress){i, residual(seconds), target, seconds});
    }
    return forecast_estimate(&forecast);
}

static double a_digit_a_second(double seconds) {
    return pow(10, -seconds);
}

static double fast_then_slow(double seconds) {
    return pow(10, seconds < 1 ? -4 * seconds : -4 - (seconds - 1) / 10);
}

static double rising(double seconds) {
    return seconds < 2 ? 1 + seconds : NAN;
}

static double false_convergence(double seconds) {
    return seconds < 1 ? pow(10, -9 * seconds) : 0.1;
}

static void a_setback_is_not_shown_as_done(void **state) {
    (void)state;
    const Estimate estimate = estimate_after(200, 100000, 1e-8, false_convergence);
    assert_true(fabs(estimate.fraction - 0.125) < 1e-9 && estimate.limited);
}

static void a_steady_fall_is_foreseen_exactly(void **state) {
    (void)state;
    const Estimate estimate = estimate_after(200, 100000, 1e-8, a_digit_a_second);
    assert_true(fabs(estimate.fraction - 0.25) < 1e-9 && fabs(estimate.seconds_left - 6) < 1e-9 && !estimate.limited);
}

static void a_fast_start_is_forgotten(void **state) {
    (void)state;
    assert_true(fabs(estimate_after(1100, 100000, 1e-8, fast_then_slow).seconds_left - 30) < 1e-9);
}

static void without_a_fall_the_limit_ends_the_solve(void **state) {
    (void)state;
    const Estimate stalled = estimate_after(300, 1000, 1e-8, rising);
    assert_true(stalled.limited && fabs(stalled.seconds_left - 7) < 1e-9 && fabs(stalled.fraction - 0.3) < 1e-9);
    const Estimate endless = estimate_after(300, 1000, 0, a_digit_a_second);
    assert_true(endless.limited && fabs(endless.seconds_left - 7) < 1e-9);
}

static void one_sample_foretells_nothing(void **state) {
    (void)state;
    const Estimate estimate = estimate_after(0, 1000, 1e-8, a_digit_a_second);
    assert_true(estimate.fraction == 0 && isinf(estimate.seconds_left));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_fall_is_foreseen_exactly), cmocka_unit_test(a_setback_is_not_shown_as_done),
        cmocka_unit_test(a_fast_start_is_forgotten),         cmocka_unit_test(without_a_fall_the_limit_ends_the_solve),
        cmocka_unit_test(one_sample_foretells_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
