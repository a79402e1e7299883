/* A thread cannot know what precedes its span until the others have read theirs, so it parses as if nothing did. A
 * prefix sum then gives it the true tally, and it parses again only to word a fault, such as entries that become too
 * many or change triangles. Where a value's place follows from the count of those before it, a first pass counts. */
#include "io/market/body.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/market/ending.h"
#include "io/market/parse.h"

#include <omp.h>

enum { TALLY_FIELDS = sizeof(LineCounts) / sizeof(int64_t) };

/* A thread that loses its core for a while, as to the start of a GPU, then holds up only a small span. */
enum { MOST_SPANS_A_THREAD = 8, LEAST_SPAN_BYTES = 8 << 20 };

/* A rank's part of a round. */
typedef struct Crew {
    Job *job;
    Parser *parsers; /* one for each span */
    int spans;
    char *buffers;     /* one for each thread */
    Error first_comma; /* its refusal, on the rank that met it, in case no value shows it to be decimal */
} Crew;

/* a + sign b */
static LineCounts tally_add(LineCounts a, int sign, LineCounts b) {
    return (LineCounts){a.lines + sign * b.lines,
                        a.items + sign * b.items,
                        {a.sides.below + sign * b.sides.below, a.sides.above + sign * b.sides.above},
                        a.commas + sign * b.commas,
                        a.decimal_commas + sign * b.decimal_commas,
                        a.points + sign * b.points};
}

static bool tally_shows_fault(const MarketHeader *header, LineCounts tally) {
    return tally.items > market_items(header) || (tally.sides.below > 0 && tally.sides.above > 0) ||
           (tally.commas > 0 && tally.points > 0);
}

/* Each thread begins with a run of spans of its own, so that a block of its entries covers few rows. */
static void parse_all(const Crew *crew, ParseGoal goal) {
    const int threads = crew->job->threads;
    for (int span = 0; span < crew->spans; span++)
        crew->parsers[span].taken = false;
#pragma omp parallel num_threads(threads)
    for (int step = 0; step < crew->spans; step++) {
        const int thread = omp_get_thread_num();
        Parser *parser = &crew->parsers[(crew->spans / threads * thread + step) % crew->spans];
        if (atomic_exchange(&parser->taken, true))
            continue;
        parser->list = thread;
        parser->buffer = crew->buffers + (int64_t)thread * SPAN_BUFFER;
        market_parse(parser, goal);
    }
}

/* Moves each parser's two tallies to where its span lies in the file, and returns that of the round's end. */
static LineCounts share_tallies(const Crew *crew, LineCounts so_far) {
    const Job *job = crew->job;
    LineCounts own = {0};
    for (const Parser *parser = crew->parsers; parser < crew->parsers + crew->spans; parser++)
        own = tally_add(tally_add(own, 1, parser->tally), -1, parser->start);
    LineCounts before = {0};
    MPI_Exscan(&own, &before, TALLY_FIELDS, MPI_INT64_T, MPI_SUM, job->comm);
    before = job->rank == 0 ? so_far : tally_add(so_far, 1, before);
    for (Parser *parser = crew->parsers; parser < crew->parsers + crew->spans; parser++) {
        parser->tally = tally_add(tally_add(before, 1, parser->tally), -1, parser->start);
        parser->start = before;
        before = parser->tally;
    }
    MPI_Bcast(&before, TALLY_FIELDS, MPI_INT64_T, job->ranks - 1, job->comm);
    return before;
}

static Status word_first_fault(const Crew *crew) {
    for (Parser *parser = crew->parsers; parser < crew->parsers + crew->spans; parser++) {
        if (parser->status == LAMINA_OK && !tally_shows_fault(parser->header, parser->tally))
            continue;
        if (parser->status == LAMINA_OK)
            parser->status = FAIL(&parser->error, LAMINA_BAD_INPUT,
                                  "%s: the file changed while it was read; run again once it is written", parser->path);
        const Status first = parser->status;
        market_parse(parser, PARSE_CHECK);
        crew->job->error = parser->error; /* a fault that does not recur keeps its first message */
        return parser->status != LAMINA_OK ? parser->status : first;
    }
    return LAMINA_OK;
}

/* A pipe cannot be read again, so the message is worded while the span is at hand. */
static void word_first_comma(Crew *crew, const MarketHeader *header) {
    MarketHeader strict = *header;
    strict.refuses_commas = true;
    for (Parser *parser = crew->parsers; parser < crew->parsers + crew->spans; parser++) {
        if (parser->start.commas > 0 || parser->tally.commas == 0 || parser->tally.decimal_commas > 0)
            continue;
        parser->header = &strict;
        market_parse(parser, PARSE_CHECK);
        parser->header = header;
        crew->first_comma = parser->error;
    }
}

static Status check_commas(const Crew *crew, const char *path, LineCounts tally) {
    Job *job = crew->job;
    if (tally.decimal_commas > 0)
        job_log(job, LAMINA_LOG_WARNING, "%s: a decimal comma was read as a point in %s value%s", path,
                text_count(tally.commas).text, tally.commas == 1 ? "" : "s");
    if (tally.decimal_commas > 0 || crew->first_comma.message[0] == '\0')
        return LAMINA_OK;
    job->error = crew->first_comma;
    return LAMINA_BAD_INPUT;
}

static Status read_round(Crew *crew, Input *input, const MarketHeader *header, LineCounts *so_far) {
    Job *job = crew->job;
    Span span;
    TRY(input_next_round(job, input, &span));
    const int64_t each = job->threads > 1 ? (span.end - span.begin) / job->threads / LEAST_SPAN_BYTES : 1;
    crew->spans = job->threads * (int)clamp(each, 1, MOST_SPANS_A_THREAD);
    for (int index = 0; index < crew->spans; index++) {
        crew->parsers[index].span = span_part(span, index, crew->spans);
        crew->parsers[index].start = (LineCounts){0};
    }
    if (header->shape.dense || market_items(header) > header->shape.entries) {
        parse_all(crew, PARSE_COUNT);
        (void)share_tallies(crew, *so_far);
    }
    parse_all(crew, PARSE_STORE);
    *so_far = share_tallies(crew, *so_far);
    TRY(job_agree(job, word_first_fault(crew)));
    word_first_comma(crew, header);
    return LAMINA_OK;
}

static Status read_rounds(Crew *crew, Reading *reading, Input *input, const MarketHeader *header, int64_t *items) {
    Job *job = crew->job;
    LineCounts so_far = {.lines = header->lines};
    input->tail_bytes = 0;
    while (!input->exhausted)
        TRY(read_round(crew, input, header, &so_far));
    *items = so_far.items;
    if (header->bare && !header->declares_rows && !header->may_give_length && reading->vector != NULL &&
        reading->vector->adjacent > 0 && so_far.items % header->shape.columns == 0 && so_far.items > 0)
        reading->main.shape.rows = so_far.items / header->shape.columns; /* it may have a row for each node */
    else if (!header->uncounted && so_far.items + header->may_give_length < market_items(header))
        return market_fail_shortage((Place){&job->error, input->path, so_far.lines}, header, so_far.items);
    TRY(job_agree(job, job->rank == 0 ? market_check_ending(job, input, header, so_far.lines) : LAMINA_OK));
    return job_agree(job, check_commas(crew, input->path, so_far));
}

static Status prepare(Crew *crew, const Reading *reading, const Input *input, const MarketHeader *header) {
    Job *job = crew->job;
    const int most = job->threads * MOST_SPANS_A_THREAD;
    TRY(ALLOCATE(&job->error, crew->parsers, most));
    for (int index = 0; index < most; index++)
        crew->parsers[index] = (Parser){.path = input->path, .header = header, .reading = reading};
    return ALLOCATE(&job->error, crew->buffers, (int64_t)job->threads * SPAN_BUFFER);
}

Status market_read_body(Reading *reading, Input *input, const MarketHeader *header, int64_t *items) {
    Crew crew = {.job = reading->job};
    Status status = job_agree(crew.job, prepare(&crew, reading, input, header));
    if (status == LAMINA_OK)
        status = read_rounds(&crew, reading, input, header, items);
    free(crew.parsers);
    free(crew.buffers);
    return status;
}
