#include "tools/sizing/machine.h"

#include "base/integer.h"
#include "config/settings.h"

#include <math.h>
#include <string.h>

typedef struct Input {
    Setting setting;
    bool of_gpu;
} Input;

#define MEMBER(name, member) .key = (name), .offset = offsetof(lamina_machine, member)
#define RATE .type = &real_type, .low = 1e-3, .high = 1e6
#define LATENCY .type = &real_type, .high = 1e6

static const Input inputs[] = {
    {{MEMBER("ranks", ranks), .type = &integer_type, .low = 1, .high = LAMINA_MOST_SIZED_RANKS, .step = 1}, false},
    {{MEMBER("device-memory", device_memory), .type = &bytes_type, .high = 1e15}, true},
    {{MEMBER("memory-rate", memory_rate), RATE}, false},
    {{MEMBER("bus-rate", bus_rate), RATE}, true},
    {{MEMBER("network-rate", network_rate), RATE}, false},
    {{MEMBER("latency", latency), LATENCY}, false},
    {{MEMBER("device-latency", device_latency), LATENCY}, true}};

/* An H100 with a 200 Gb/s link of its own; or a core that shares its memory and its link with a dozen others. */
lamina_machine machine_defaults(bool cpu) {
    return cpu ? (lamina_machine){.ranks = 1, .cpu = true, .memory_rate = 10, .network_rate = 2, .latency = 2}
               : (lamina_machine){.ranks = 1,
                                  .device_memory = INT64_C(80000000000),
                                  .memory_rate = 2800,
                                  .bus_rate = 40,
                                  .network_rate = 25,
                                  .latency = 2,
                                  .device_latency = 10};
}

Status machine_set(lamina_machine *machine, const char *key, const char *text, Error *error) {
    for (const Input *input = inputs; input < inputs + COUNT_OF(inputs); input++) {
        const Setting *setting = &input->setting;
        if (strcmp(key, setting->key) != 0)
            continue;
        if (machine->cpu && input->of_gpu)
            return FAIL(error, LAMINA_BAD_INPUT, "%s describes a GPU, and CPU ranks have none", key);
        return setting->type->parse(setting, text, (char *)machine + setting->offset, error);
    }
    return FAIL(error, LAMINA_BAD_INPUT, "a machine has no \"%.200s\"", key);
}

Status machine_check(const lamina_machine *machine, Error *error) {
    for (const Input *input = inputs; input < inputs + COUNT_OF(inputs); input++) {
        const Setting *setting = &input->setting;
        const void *member = (const char *)machine + setting->offset;
        const double value = setting->type == &real_type ? *(const double *)member : (double)*(const int64_t *)member;
        if (!(machine->cpu && input->of_gpu) && !(value >= setting->low && value <= setting->high))
            return FAIL(error, LAMINA_BAD_INPUT, "%s must be from %g to %g, not %g", setting->key, setting->low,
                        setting->high, value);
    }
    return LAMINA_OK;
}

static double seconds_at(int64_t bytes, double gigabytes_per_second) {
    return (double)bytes / (1e9 * gigabytes_per_second);
}

/* A GPU multiplies the interior meanwhile; a core has to do the copying itself. */
double machine_halo_wait(const lamina_machine *machine, const lamina_share *share) {
    const double network = 1e-6 * machine->latency * (double)share->neighbours +
                           seconds_at(larger(share->halo_bytes, share->sent_bytes), machine->network_rate);
    if (machine->cpu || share->neighbours == 0)
        return network;
    const double staging =
        2e-6 * machine->device_latency + seconds_at(share->halo_bytes + share->sent_bytes, machine->bus_rate);
    return fmax(network + staging - seconds_at(share->packed_bytes - share->boundary_bytes, machine->memory_rate), 0);
}

double machine_reduction_wait(const lamina_machine *machine) {
    const double on_device = machine->cpu ? 0 : machine->device_latency * (machine->ranks > 1 ? 2 : 1);
    return 1e-6 * (on_device + machine->latency * ceil(log2((double)machine->ranks)));
}

void machine_time(const lamina_machine *machine, double spmvs, double reductions, lamina_sizing *sizing) {
    const double reduction = sizing->unfit_ranks > 0 ? NAN : reductions * machine_reduction_wait(machine);
    sizing->iteration_seconds = sizing->reduction_seconds = reduction;
    sizing->memory_seconds = sizing->streaming_seconds = sizing->halo_seconds = 0 * reduction;
    for (const lamina_share *share = sizing->shares; share < sizing->shares + machine->ranks; share++) {
        const double memory = seconds_at(share->iteration_bytes, machine->memory_rate);
        const double halo = spmvs * machine_halo_wait(machine, share);
        const double bus = share->streamed_bytes > 0 ? spmvs * seconds_at(share->streamed_bytes, machine->bus_rate) : 0;
        const double streaming = fmax(bus - memory, 0);
        if (memory + streaming + halo + reduction > sizing->iteration_seconds) {
            sizing->iteration_seconds = memory + streaming + halo + reduction;
            sizing->memory_seconds = memory;
            sizing->streaming_seconds = streaming;
            sizing->halo_seconds = halo;
        }
    }
}
