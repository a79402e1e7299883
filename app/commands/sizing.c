#include "commands/sizing.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

static lamina_status read_flags(const Options *options, lamina_machine *machine, Line *complaint) {
    *machine = lamina_machine_defaults(options->given[FLAG_CPU] != NULL);
    for (int id = FLAG_RANKS; id <= FLAG_DEVICE_LATENCY; id++) {
        lamina_error error;
        if (options->given[id] == NULL)
            continue;
        if (options->given[FLAG_RANKS] == NULL)
            *complaint = format_line("lamina: --%s describes a job to size; add --ranks N", flags[id].name);
        else if (id != FLAG_CPU && lamina_machine_set(machine, flags[id].name, options->given[id], &error) != LAMINA_OK)
            *complaint = format_line("lamina: --%s", error.message);
        else
            continue;
        return LAMINA_BAD_INPUT;
    }
    return LAMINA_OK;
}

lamina_status sizing_read_machine(Session *session, lamina_machine *machine) {
    Line complaint = {""};
    const lamina_status status = read_flags(session->options, machine, &complaint);
    return lamina_context_agree(session->context, status, complaint.text);
}

typedef struct Quantity {
    const char *key;
    size_t offset;
    const char *label; /* NULL if only the report has it */
    Phrase (*format)(int64_t amount);
    bool of_gpu;
} Quantity;

#define MEMBER(name) .key = #name, .offset = offsetof(lamina_share, name)

static const Quantity quantities[] = {{MEMBER(rows), "rows", format_count, false},
                                      {MEMBER(entries), "nonzeros", format_count, false},
                                      {MEMBER(host_bytes), "host", format_bytes, false},
                                      {MEMBER(device_bytes), "device", format_bytes, true},
                                      {MEMBER(packed_bytes), "packed", format_bytes, false},
                                      {MEMBER(streamed_bytes), "streamed", format_bytes, true},
                                      {MEMBER(halo_bytes), "halo", format_bytes, false},
                                      {MEMBER(neighbours), "neighbours", NULL, false},
                                      {MEMBER(sent_bytes)},
                                      {MEMBER(boundary_bytes)},
                                      {MEMBER(iteration_bytes)}};

static int64_t amount_of(const lamina_share *share, const Quantity *quantity) {
    return *(const int64_t *)((const char *)share + quantity->offset);
}

static double mean_of(const lamina_machine *machine, const lamina_sizing *sizing, const Quantity *quantity) {
    return (double)amount_of(&sizing->total, quantity) / (double)machine->ranks;
}

static void show_machine(Terminal *terminal, const lamina_machine *machine) {
    const Phrase ranks = format_counted(machine->ranks, "rank");
    if (machine->cpu)
        terminal_row(terminal, "job", "%s, each on a CPU with memory at %g GB/s", ranks.text, machine->memory_rate);
    else
        terminal_row(terminal, "job", "%s, each on a GPU with %s at %g GB/s, a bus of %g GB/s and a latency of %g us",
                     ranks.text, format_bytes(machine->device_memory).text, machine->memory_rate, machine->bus_rate,
                     machine->device_latency);
    terminal_row(terminal, "network", "%g GB/s a rank, %g us a message", machine->network_rate, machine->latency);
}

static void show_shares(Terminal *terminal, const lamina_machine *machine, const lamina_sizing *sizing) {
    if (sizing->partitioned)
        terminal_row(terminal, "partition", "by the graph, as a solve would make it");
    terminal_row(terminal, "a rank's", "%-15s %s", "mean", "worst");
    for (const Quantity *quantity = quantities; quantity < quantities + COUNT_OF(quantities); quantity++) {
        if (quantity->label == NULL || (quantity->of_gpu && machine->cpu))
            continue;
        const double mean = mean_of(machine, sizing, quantity);
        const int64_t worst = amount_of(&sizing->worst, quantity);
        if (quantity->format != NULL)
            terminal_row(terminal, quantity->label, "%-15s %s", quantity->format(llround(mean)).text,
                         quantity->format(worst).text);
        else
            terminal_row(terminal, quantity->label, "%-15.1f %s", mean, format_count(worst).text);
    }
    for (int64_t rank = 0; rank < machine->ranks && terminal->verbosity == VERBOSITY_VERBOSE; rank++) {
        const lamina_share *share = &sizing->shares[rank];
        terminal_row(terminal, format_line("rank %d", (int)rank).text, "%s, %s packed, %s streamed, %s of halo, %s",
                     format_counted(share->rows, "row").text, format_bytes(share->packed_bytes).text,
                     format_bytes(share->streamed_bytes).text, format_bytes(share->halo_bytes).text,
                     format_counted(share->neighbours, "neighbour").text);
    }
}

/* The fullest rank's nonzeros over the mean. */
static double balance_of(const lamina_machine *machine, const lamina_sizing *sizing) {
    const double nonzeros = (double)sizing->total.entries;
    return nonzeros > 0 ? (double)sizing->worst.entries * (double)machine->ranks / nonzeros : 1;
}

static void show_estimate(Terminal *terminal, const lamina_machine *machine, const lamina_sizing *sizing) {
    int64_t idle = 0;
    for (int64_t rank = 0; rank < machine->ranks; rank++)
        idle += sizing->shares[rank].rows == 0;
    terminal_row(terminal, "balance", "the fullest rank has %.2f times the mean nonzeros%s",
                 balance_of(machine, sizing),
                 idle > 0 ? format_line("; %s would have no rows", format_counted(idle, "rank").text).text : "");
    if (sizing->unfit_ranks > 0) {
        terminal_row(terminal, "too small", "on %s the device has no room for the vectors and a layer; use more ranks",
                     format_counted(sizing->unfit_ranks, "rank").text);
    } else {
        if (sizing->streaming_ranks > 0)
            terminal_row(terminal, "streaming", "on %s, a part of the matrix would cross the bus in every SpMV",
                         format_counted(sizing->streaming_ranks, "rank").text);
        terminal_row(terminal, "iteration", "%s for %s with %s as a yardstick, modelled and not measured",
                     format_seconds(sizing->iteration_seconds).text, sizing->method, sizing->preconditioner);
        const double percent = 100 / sizing->iteration_seconds;
        terminal_row(terminal, "", "%.0f%% memory, %.0f%% streaming, %.0f%% halo, %.0f%% reductions",
                     percent * sizing->memory_seconds, percent * sizing->streaming_seconds,
                     percent * sizing->halo_seconds, percent * sizing->reduction_seconds);
    }
}

/* These return NULL without memory. */
static json_t *with_member(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *share_to_json(const lamina_share *share) {
    json_t *object = json_object();
    for (const Quantity *quantity = quantities; quantity < quantities + COUNT_OF(quantities); quantity++)
        object = with_member(object, quantity->key, json_integer(amount_of(share, quantity)));
    return object;
}

static json_t *machine_to_json(const lamina_machine *machine) {
    json_t *object = json_pack("{sb sf sf sf}", "cpu", machine->cpu, "memory_rate", machine->memory_rate,
                               "network_rate", machine->network_rate, "latency", machine->latency);
    if (machine->cpu)
        return object;
    object = with_member(object, "device_memory", json_integer(machine->device_memory));
    object = with_member(object, "bus_rate", json_real(machine->bus_rate));
    return with_member(object, "device_latency", json_real(machine->device_latency));
}

static void report_sizing(Session *session, const lamina_machine *machine, const lamina_sizing *sizing) {
    json_t *mean = json_object(), *shares = json_array();
    for (const Quantity *quantity = quantities; quantity < quantities + COUNT_OF(quantities); quantity++)
        mean = with_member(mean, quantity->key, json_real(mean_of(machine, sizing, quantity)));
    for (int64_t rank = 0; rank < machine->ranks; rank++)
        session->report_incomplete |= json_array_append_new(shares, share_to_json(&sizing->shares[rank])) != 0;
    json_t *seconds = sizing->unfit_ranks > 0
                          ? json_null()
                          : json_pack("{sf sf sf sf sf}", "iteration", sizing->iteration_seconds, "memory",
                                      sizing->memory_seconds, "streaming", sizing->streaming_seconds, "halo",
                                      sizing->halo_seconds, "reductions", sizing->reduction_seconds);
    json_t *object = json_pack("{sI so ss ss sf sI sI sb sb so so so so}", "ranks", (json_int_t)machine->ranks,
                               "machine", machine_to_json(machine), "method", sizing->method, "preconditioner",
                               sizing->preconditioner, "balance", balance_of(machine, sizing), "streaming_ranks",
                               (json_int_t)sizing->streaming_ranks, "unfit_ranks", (json_int_t)sizing->unfit_ranks,
                               "scattered", sizing->scattered, "partitioned", sizing->partitioned, "seconds", seconds,
                               "mean", mean, "worst", share_to_json(&sizing->worst), "shares", shares);
    session->report_incomplete |= json_object_set_new(session->report, "sizing", object) != 0;
}

static void show_solve(Terminal *terminal, const lamina_machine *machine, const lamina_solve_model *model) {
    const double seconds = model->partition_seconds + model->setup_seconds + model->solve_seconds;
    if (model->iterations == 0)
        terminal_row(terminal, "A to x", "%s, also modelled: a direct solve", format_seconds(seconds).text);
    else
        terminal_row(terminal, "A to x", "%s, also modelled: %sabout %s with %s", format_seconds(seconds).text,
                     model->partitions ? "a partition of the graph, and " : "",
                     format_counted(model->iterations, "iteration").text, model->solver);
    if (isfinite(model->advised_seconds))
        terminal_row(terminal, "advice", "%s, for about %s; more would gain at most a third",
                     format_counted(model->advised_ranks, machine->cpu ? "rank" : "GPU").text,
                     format_seconds(model->advised_seconds).text);
}

/* After the advice, since that may be to use fewer ranks. */
static void show_partition_hint(Terminal *terminal, const lamina_machine *machine, const lamina_sizing *sizing) {
    if (sizing->scattered && !sizing->partitioned)
        terminal_row(terminal, "hint", "if you do use %s, this numbering has a large halo: add --partition graph",
                     format_counted(machine->ranks, "rank").text);
}

/* The model knows nothing of streaming. */
static lamina_status publish_solve(Session *session, const lamina_machine *machine, const lamina_sizing *sizing) {
    const lamina_matrix_info *info = lamina_matrix_describe(session->matrix);
    lamina_solve_model model;
    if (info->rows != info->columns || sizing->unfit_ranks > 0 || sizing->streaming_ranks > 0)
        return LAMINA_OK;
    TRY(lamina_matrix_model_solve(session->matrix, machine, sizing, &model));
    show_solve(&session->terminal, machine, &model);
    if (session->report == NULL)
        return LAMINA_OK;
    json_t *object = json_pack("{sb ss sI sf sf sf so}", "partitions", model.partitions, "solver", model.solver,
                               "iterations", (json_int_t)model.iterations, "partition", model.partition_seconds,
                               "setup", model.setup_seconds, "solve", model.solve_seconds, "advised_ranks",
                               isfinite(model.advised_seconds) ? json_integer(model.advised_ranks) : json_null());
    session->report_incomplete |= json_object_set_new(session->report, "solve_model", object) != 0;
    return LAMINA_OK;
}

lamina_status sizing_publish(Session *session, const lamina_machine *machine) {
    Terminal *terminal = &session->terminal;
    terminal_transient(terminal, "sizing", "packing the rows of %s", format_counted(machine->ranks, "rank").text);
    lamina_sizing sizing;
    TRY(lamina_matrix_size_job_for(session->matrix, machine, session->config, &sizing));
    session_lap(session, PHASE_SETUP);
    terminal_gap(terminal);
    show_machine(terminal, machine);
    terminal_gap(terminal);
    show_shares(terminal, machine, &sizing);
    terminal_gap(terminal);
    show_estimate(terminal, machine, &sizing);
    if (session->report != NULL)
        report_sizing(session, machine, &sizing);
    const lamina_status modelled = publish_solve(session, machine, &sizing);
    show_partition_hint(terminal, machine, &sizing);
    free(sizing.shares);
    return modelled;
}
