#include "terminal/forecast.h"

#include <math.h>

/* The true residual can be far above the least that a method's recurrence has claimed. */
static bool is_setback(double least, const lamina_progress *sample) {
    return isfinite(sample->residual) && sample->residual > (least <= sample->target ? sample->target : 1e3 * least);
}

void forecast_add(Forecast *forecast, const lamina_progress *sample) {
    if (!forecast->started)
        forecast->first = forecast->older = forecast->newer = forecast->latest = *sample;
    forecast->started = true;
    if (is_setback(forecast->latest.residual, sample)) {
        forecast->older = forecast->newer = forecast->latest = *sample;
        return;
    }
    const double least = fmin(forecast->latest.residual, sample->residual);
    forecast->latest = *sample;
    forecast->latest.residual = least;
    if (sample->seconds >= 2 * forecast->newer.seconds) {
        forecast->older = forecast->newer;
        forecast->newer = forecast->latest;
    }
}

/* The time to cover `remaining`, where `covered` took `seconds`. */
static double extrapolate(double remaining, double covered, double seconds) {
    if (remaining <= 0)
        return 0;
    return covered > 0 && isfinite(remaining) ? remaining / covered * seconds : INFINITY;
}

/* A Krylov method gains digits at a roughly steady rate, so distances are logarithms of the residual. */
Estimate forecast_estimate(const Forecast *forecast) {
    const lamina_progress *now = &forecast->latest;
    const lamina_progress *then = &forecast->older;
    const double window = now->seconds - then->seconds;
    const double to_target = extrapolate(log(now->residual / now->target), log(then->residual / now->residual), window);
    const double to_limit = extrapolate((double)(forecast->max_iterations - now->iteration),
                                        (double)(now->iteration - then->iteration), window);
    const double start = forecast->first.residual;
    const double digits_share = log(start / now->residual) / log(start / now->target);
    const double limit_share = (double)now->iteration / (double)forecast->max_iterations;
    return (Estimate){.fraction = fmin(fmax(fmax(digits_share, limit_share), 0), 1),
                      .seconds_left = fmin(to_target, to_limit),
                      .limited = to_limit < to_target};
}
