/* When to write a checkpoint and when to stop. Each rank has its own clock and its own signals, so they vote. */
#ifndef LAMINA_DRIVER_CHECKPOINT_ALARM_H
#define LAMINA_DRIVER_CHECKPOINT_ALARM_H

#include "base/job.h"
#include "lamina/files_types.h"

/* The most urgent one of any rank holds for all. CALL_MEASURE is for a checkpoint, even one that holds nothing new, to
 * learn how long it takes. */
typedef enum Call { CALL_NONE, CALL_SAVE, CALL_MEASURE, CALL_TIME_LIMIT, CALL_INTERRUPT } Call;

typedef struct Alarm {
    const Job *job;
    const lamina_checkpointing *wishes;
    bool is_set; /* on any rank */
    double deadline;
    double next_save;
    double save_seconds; /* judged by the last one; a pessimistic guess before the first */
    bool must_measure;   /* since that guess would cost much of the time */
    double last_vote;
    int32_t stride; /* ticks from one vote to the next */
    int32_t ticks;
    int64_t all_ticks;
} Alarm;

/* Collective. The times of `wishes` count from now. `bytes` is the size of a checkpoint. */
Alarm alarm_create(const Job *job, const lamina_checkpointing *wishes, int64_t bytes);

/* Collective. */
Call alarm_vote(Alarm *alarm);

/* Collective, after a batch of iterations: a vote, unless the last one was only a moment ago. */
Call alarm_tick(Alarm *alarm);

/* Local: iterations begin, after work of another pace. */
void alarm_start_ticking(Alarm *alarm);

/* Local: a checkpoint that was begun at `start` is complete. It had this `share` of the largest size. */
void alarm_note_save(Alarm *alarm, double start, double share);

#endif
