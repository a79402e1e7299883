/* How far a solve has come and how long it has to go, from the fall of its residual. */
#ifndef LAMINA_APP_TERMINAL_FORECAST_H
#define LAMINA_APP_TERMINAL_FORECAST_H

#include <lamina/types.h>

/* Start with everything but `max_iterations` zero. Each sample's residual is the least since the last setback. */
typedef struct Forecast {
    int64_t max_iterations;
    bool started;
    lamina_progress first;
    lamina_progress older; /* the rate is measured from here: between a quarter and a half of the time so far */
    lamina_progress newer; /* takes its place once the time has doubled */
    lamina_progress latest;
} Forecast;

typedef struct Estimate {
    double fraction;     /* 0 to 1 */
    double seconds_left; /* infinite while nothing is known */
    bool limited;        /* the iteration limit will come before the target */
} Estimate;

void forecast_add(Forecast *forecast, const lamina_progress *sample);
Estimate forecast_estimate(const Forecast *forecast);

#endif
