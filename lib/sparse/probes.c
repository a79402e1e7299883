#include "sparse/probes.h"

#include <math.h>

/* By the three-term recurrence of Chebyshev's polynomials. */
Status probes_create(Engine *engine, ParCsr *a, ProbeFilter filter, Probe **probes) {
    const double lambda_min = filter.lambda_max * pow(tanh(acosh(1 / filter.damping) / (2 * filter.steps)), 2);
    const double centre = (filter.lambda_max + lambda_min) / 2, radius = (filter.lambda_max - lambda_min) / 2;
    Filtering with = {a->rows, filter.inverse_diagonal, a->columns->first, .step = (float)(1 / centre)};
    *probes = NEW_ARRAY(engine, with.current, par_csr_columns(a));
    NEW_ARRAY(engine, with.other, par_csr_columns(a));
    engine_run(engine, SETUP(draw_probes, a->rows.count, with));
    double ratio = radius / centre;
    for (int32_t step = 0; step < filter.steps; step++) {
        TRY(par_csr_share(engine, a, with.current, sizeof *with.current));
        engine_run(engine, SETUP(filter_probes, a->rows.count, with));
        const double next = 1 / (2 * centre / radius - ratio);
        *probes = with.other;
        with.other = with.current;
        with.current = *probes;
        with.momentum = (float)(next * ratio);
        with.step = (float)(2 * next / radius);
        ratio = next;
    }
    engine_free(engine, with.other);
    return par_csr_share(engine, a, *probes, sizeof **probes);
}
