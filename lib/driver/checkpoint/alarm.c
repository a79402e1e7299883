#include "driver/checkpoint/alarm.h"

#include "base/clock.h"

#include <math.h>

enum { LONGEST_STRIDE = 16 };

static const double seconds_between_votes = 0.02;
static const double assumed_bytes_per_second = 1e8;

static void schedule_save(Alarm *alarm) {
    const lamina_checkpointing *wishes = alarm->wishes;
    alarm->next_save = wishes->path != NULL && wishes->every > 0 ? clock_seconds() + wishes->every : INFINITY;
}

Alarm alarm_create(const Job *job, const lamina_checkpointing *wishes, int64_t bytes) {
    const bool has_wish = wishes->path != NULL || wishes->time_limit > 0 || wishes->interrupted != NULL;
    Alarm alarm = {.job = job,
                   .wishes = wishes,
                   .is_set = job_max(job, has_wish) != 0,
                   .deadline = wishes->time_limit > 0 ? clock_seconds() + wishes->time_limit : INFINITY,
                   .save_seconds = wishes->path != NULL ? (double)bytes / assumed_bytes_per_second : 0};
    alarm.must_measure = wishes->time_limit > 0 && 2 * alarm.save_seconds > 0.1 * wishes->time_limit;
    schedule_save(&alarm);
    alarm_start_ticking(&alarm);
    return alarm;
}

/* `wait` is the time until the next vote, after which there must still be time to write. */
static Call own_call(const Alarm *alarm, double now, double wait) {
    const lamina_checkpointing *wishes = alarm->wishes;
    if (wishes->interrupted != NULL && wishes->interrupted(wishes->user))
        return CALL_INTERRUPT;
    if (alarm->must_measure && now < alarm->deadline)
        return CALL_MEASURE;
    if (now + wait + 2 * alarm->save_seconds >= alarm->deadline)
        return CALL_TIME_LIMIT;
    return now >= alarm->next_save ? CALL_SAVE : CALL_NONE;
}

Call alarm_vote(Alarm *alarm) {
    if (!alarm->is_set)
        return CALL_NONE;
    const double now = clock_seconds(), elapsed = alarm->ticks > 0 ? now - alarm->last_vote : 0;
    double votes[] = {own_call(alarm, now, elapsed), elapsed / fmax(alarm->ticks, 1)};
    MPI_Allreduce(MPI_IN_PLACE, votes, COUNT_OF(votes), MPI_DOUBLE, MPI_MAX, alarm->job->comm);
    alarm->all_ticks += alarm->ticks;
    alarm_start_ticking(alarm);
    const double longest = fmin(LONGEST_STRIDE, (double)alarm->all_ticks / 4); /* a few ticks tell little of the next */
    if (alarm->job->ranks > 1 && votes[1] > 0)
        alarm->stride = (int32_t)fmax(fmin(seconds_between_votes / votes[1], longest), 1);
    return (Call)votes[0];
}

Call alarm_tick(Alarm *alarm) {
    return alarm->is_set && ++alarm->ticks >= alarm->stride ? alarm_vote(alarm) : CALL_NONE;
}

void alarm_start_ticking(Alarm *alarm) {
    alarm->last_vote = clock_seconds();
    alarm->stride = 1;
    alarm->ticks = 0;
}

void alarm_note_save(Alarm *alarm, double start, double share) {
    alarm->last_vote = clock_seconds();
    alarm->save_seconds = (alarm->last_vote - start) / share;
    alarm->must_measure = false;
    schedule_save(alarm);
}
