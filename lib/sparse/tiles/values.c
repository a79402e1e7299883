/* The fewest bytes that a matrix's values can be stored in. */
#include "sparse/tiles/packer.h"

#include "base/real.h"

#include <stdlib.h>

static int compare_bits(const void *left, const void *right) {
    const uint64_t a = bits_of(*(const double *)left);
    const uint64_t b = bits_of(*(const double *)right);
    return (a > b) - (a < b);
}

/* Gives the survey its tables. Returns how many codes the part with the most needs, or too many. */
static int32_t collect(const Packer *packer, ValueSurvey *survey) {
    Engine *engine = packer->engine;
    const int64_t room = survey->parts * MAX_VALUE_CODES;
    engine_clear(engine, NEW_ARRAY(engine, survey->tables, survey->parts), survey->parts * (int64_t)sizeof(CodeTable));
    engine_clear(engine, NEW_ARRAY(engine, survey->distinct, room), room * (int64_t)sizeof(double));
    return (int32_t)engine_tally(engine, visiting(packer, survey->count, SETUP(collect_values, survey->parts, *survey)))
        .most;
}

/* A GPU's thread takes one part, and is slow. */
static int64_t parts_for(const Packer *packer, int64_t count) {
    enum { LEAST_CPU_PART = 1 << 14, GPU_PART = 1 << 12, MOST_GPU_PARTS = 1 << 14 };
    return packer_on_cpu(packer) ? clamp(count / LEAST_CPU_PART, 1, packer->engine->job->threads)
                                 : clamp(count / GPU_PART, 1, MOST_GPU_PARTS);
}

/* Replaces a survey by one of the first `count` values that it has collected, in fewer parts. */
static int32_t collect_again(const Packer *packer, int64_t count, ValueSurvey *survey) {
    engine_free(packer->engine, survey->tables);
    *survey = (ValueSurvey){.values = survey->distinct, .count = count, .parts = parts_for(packer, count)};
    const int32_t codes = collect(packer, survey);
    engine_free(packer->engine, survey->values);
    return codes;
}

/* One short stretch rules most matrices out, before a GPU sets up thousands of tables or waits for its slowest part. */
static ValueSurvey stretch_of(ValueSurvey survey, int64_t parts) {
    enum { STRETCH = 4 * MAX_VALUE_CODES };
    return (ValueSurvey){
        .values = survey.values + survey.count / 2, .count = STRETCH, .parts = parts, .scale = survey.scale};
}

static bool may_have_codes(const Packer *packer, ValueSurvey survey) {
    if (survey.parts == 1 || !engine_works(packer->engine))
        return true;
    survey = stretch_of(survey, 1);
    const int32_t codes = collect(packer, &survey);
    ENGINE_FREE_ALL(packer->engine, survey.tables, survey.distinct);
    return codes <= MAX_VALUE_CODES;
}

/* The codes ascend with the values' bits, so that they do not depend on the parts. */
static bool find_codes(Packer *packer, ValueSurvey survey) {
    Engine *engine = packer->engine;
    PackedMatrix *packed = packer->packed;
    int32_t codes = collect(packer, &survey);
    while (codes <= MAX_VALUE_CODES && survey.parts > 1)
        codes = collect_again(packer, survey.parts * MAX_VALUE_CODES, &survey);
    if (codes <= MAX_VALUE_CODES) {
        const int64_t bytes = codes * (int64_t)sizeof(double);
        engine_read(engine, packed->code_values, survey.distinct, bytes);
        qsort(packed->code_values, (size_t)codes, sizeof(double), compare_bits);
        engine_write(engine, survey.distinct, packed->code_values, bytes);
        packed->code_count = collect_again(packer, codes, &survey);
        for (int32_t code = 0; code < codes; code++)
            packed->code_values[code] *= packer->with.options.scale;
    }
    packer->with.codes = survey.tables;
    engine_free(engine, survey.distinct);
    return packed->code_count > 0;
}

static bool fit_floats(const Packer *packer, ValueSurvey survey) {
    return engine_tally(packer->engine, visiting(packer, survey.count, SETUP(find_wide_value, survey.parts, survey)))
               .most == 0;
}

void packer_choose_values(Packer *packer) {
    const PackOptions *options = &packer->with.options;
    Engine *engine = packer->engine;
    const bool is_complex = has_complex_numbers(packer->with.from);
    const int64_t count = is_complex ? packer->nonzeros / 2 : packer->nonzeros;
    const ValueSurvey survey = {.values = packer->with.from.value,
                                .count = count,
                                .parts = parts_for(packer, count),
                                .scale = options->scale,
                                .is_complex = is_complex};
    const bool coded = options->value_compression && may_have_codes(packer, survey) && find_codes(packer, survey);
    packer->packed->narrow = options->narrow;
    if (options->value_compression && !coded && !options->single)
        packer->packed->narrow =
            (survey.parts == 1 || !engine_works(engine) || fit_floats(packer, stretch_of(survey, MAX_LANES))) &&
            fit_floats(packer, survey);
    const size_t real_bytes = options->single || packer->packed->narrow ? sizeof(float) : sizeof(double);
    packer->with.value_bytes = coded ? 1 : (int32_t)real_bytes;
}
