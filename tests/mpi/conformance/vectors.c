/* Each vector kernel against its formula, with and without Jacobi, forward and backward, and behind a closed gate. */
#include "conformance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RESTART = 10, NO_DIAGONAL = -1 };
static const double alpha = 0.7, beta = 0.3, omega = -1.1, owed = 0.4, scale = 1.7, constant = -2.5;
static const double last_beta = 0.6, rho = 1.9, delta = 0.2, epsilon = -0.15, phi = 0.45, sine = 0.8, weight = 0.25;

/* One row of every operand. */
typedef struct Row {
    double v[MAX_OPERANDS];
    double other[MAX_OPERANDS]; /* the other part of a complex number */
    double sign;                /* of the imaginary unit times that, in this part */
    double d;                   /* 1 without Jacobi */
    bool jacobi;
    int32_t variant;
    long double *sums;
} Row;

typedef struct Formula {
    KernelId kernel;
    void (*apply)(Row *row);
    int32_t operands;
    int32_t diagonal; /* its slot */
    int32_t sums;
    int32_t variant; /* CG's iteration, how many basis vectors count, or further flags */
} Formula;

static void fill(Row *r) {
    r->v[0] = constant;
}

static void copy(Row *r) {
    r->v[0] = (r->variant != 0 ? weight : 1) * r->v[1] + (r->variant == FLAG_ADD ? r->v[0] : 0);
}

static void dot(Row *r) {
    r->sums[0] += r->v[0] * r->v[1];
}

static void product_sums(Row *r) {
    const bool w_y = (r->variant & FLAG_SUM_W_Y) != 0;
    r->sums[0] += w_y ? r->v[0] * r->v[1] : 0;
    r->sums[w_y ? 1 : 0] += r->v[0] * r->v[0] / r->d;
}

static void cg_take_residual(Row *r, double residual, double keep) {
    r->v[2] = residual / r->d + keep * r->v[1];
    r->sums[0] += residual * residual / r->d;
    r->sums[1] += residual * residual;
}

static void cg_start(Row *r) {
    r->v[0] = 0;
    cg_take_residual(r, r->v[2], 0);
    r->v[1] = r->v[2];
}

static void cg_update(Row *r) {
    if (r->variant % 2 == 1)
        r->v[0] += alpha * r->v[1] + owed * r->v[2];
    const double z = r->variant == 0 ? r->v[2] : r->v[1] - last_beta * r->v[2];
    cg_take_residual(r, r->d * z - alpha * r->v[3], beta);
}

static void cg_solution(Row *r) {
    r->v[0] = r->v[1] + owed * r->v[2];
}

static void dot_pair(Row *r) {
    r->sums[0] += r->v[0] * r->v[1];
    r->sums[1] += r->v[0] * r->v[2];
}

static void jacobi(Row *r) {
    r->v[0] = r->v[1] / r->v[2];
}

static void chebyshev_step(Row *r) {
    r->v[0] = weight * r->v[2] * r->v[1];
}

static void smooth(Row *r) {
    r->v[0] = r->v[2] + weight * r->v[1] * r->v[0];
}

static void pcg_update(Row *r) {
    r->v[0] += alpha * r->v[2];
    r->v[1] -= alpha * r->v[3];
    r->sums[0] += r->v[1] * r->v[1];
}

static void pcg_direction(Row *r) {
    r->v[0] = r->v[1] + beta * r->v[0];
}

static void pipecg_update(Row *r) {
    static const int32_t fresh[] = {2, 3, 8, 9};
    for (int32_t k = 0; k < 4; k++)
        r->v[4 + k] = r->v[fresh[k]] + beta * r->v[4 + k];
    for (int32_t k = 0; k < 4; k++)
        r->v[k] += (k == 0 ? alpha : -alpha) * r->v[4 + k];
    r->sums[0] += r->v[1] * r->v[2];
    r->sums[1] += r->v[3] * r->v[2];
    r->sums[2] += r->v[1] * r->v[1];
}

static void minres_lanczos(Row *r) {
    r->v[0] = (r->v[2] - alpha * r->v[1]) / beta - beta / last_beta * r->v[0];
    r->v[3] = r->v[0] / r->d;
    r->sums[0] += r->v[0] * r->v[3];
}

static void minres_update(Row *r) {
    r->v[2] = (r->v[4] / last_beta - delta * r->v[3] - epsilon * r->v[2]) / rho;
    r->v[0] += phi * r->v[2];
    r->v[1] = sine * sine * r->v[1] - phi / rho * r->v[5];
    r->sums[0] += r->v[1] * r->v[1];
}

static void lsqr_left(Row *r) {
    r->v[0] = r->v[1] / alpha - alpha / beta * r->v[0];
    r->sums[0] += r->v[0] * r->v[0];
}

static void lsqr_right(Row *r) {
    r->v[1] = r->v[3] / alpha - delta * r->v[1];
    r->v[0] += phi / rho * r->v[1];
    r->v[2] = r->v[4] / beta - beta / alpha * r->v[2];
    r->v[3] = r->v[2] / r->d;
    r->sums[0] += r->v[2] * r->v[3];
    r->sums[1] += r->v[2] * r->v[2];
}

static void bicgstab_direction(Row *r) {
    r->v[0] = (r->v[1] - beta * omega * r->v[2]) / r->d + beta * r->v[0];
}

static void bicgstab_half_step(Row *r) {
    r->v[0] -= alpha * r->v[1];
    if (r->jacobi)
        r->v[2] = r->v[0] / r->d;
}

static void bicgstab_update(Row *r) {
    r->v[0] += alpha * r->v[2] + omega * r->v[r->jacobi ? 5 : 1];
    r->v[1] -= omega * r->v[3];
    r->sums[0] += r->v[4] * r->v[1];
    r->sums[1] += r->v[1] * r->v[1];
}

static void gmres_normalize(Row *r) {
    r->v[0] *= scale;
    if (r->jacobi)
        r->v[1] = r->v[0] / r->d;
}

static void gmres_project(Row *r) {
    for (int32_t k = 0; k < r->variant; k++)
        r->sums[k] += r->v[0] * r->v[2 + k];
}

static void cocg_dot(Row *r) {
    r->sums[0] -= r->sign * r->v[0] * r->v[1];
    r->sums[1] += r->v[0] * r->other[1];
}

static void cocg_update(Row *r) {
    r->v[0] += alpha * r->v[2] + r->sign * omega * r->other[2];
    r->v[1] -= alpha * r->v[3] + r->sign * omega * r->other[3];
    r->sums[0] += r->v[1] * r->v[1];
}

static void cocg_direction(Row *r) {
    r->v[0] = r->v[1] + beta * r->v[0] + r->sign * sine * r->other[0];
}

static int32_t rows_per_item(KernelId kernel) {
    return kernel >= KERNEL_COCG_DOT && kernel <= KERNEL_COCG_DIRECTION ? 2 : 1;
}

static double coefficient(int32_t k) {
    return 0.1 * (k + 1);
}

static void gmres_subtract(Row *r) {
    for (int32_t k = 0; k < r->variant; k++)
        r->v[0] -= coefficient(k) * r->v[2 + k] / r->d;
    r->sums[0] += r->v[0] * r->v[0];
}

static const Formula formulas[] = {{KERNEL_FILL, fill, 1, NO_DIAGONAL, 0, 0},
                                   {KERNEL_COPY, copy, 2, NO_DIAGONAL, 0, 0},
                                   {KERNEL_COPY, copy, 2, NO_DIAGONAL, 0, FLAG_RESIDUAL},
                                   {KERNEL_COPY, copy, 2, NO_DIAGONAL, 0, FLAG_ADD},
                                   {KERNEL_DOT, dot, 2, NO_DIAGONAL, 1, 0},
                                   {KERNEL_PRODUCT_SUMS, product_sums, 3, 2, 1, FLAG_SUM_Y_Y},
                                   {KERNEL_PRODUCT_SUMS, product_sums, 3, 2, 2, FLAG_SUM_W_Y | FLAG_SUM_Y_Y},
                                   {KERNEL_CG_START, cg_start, 4, 3, 2, 0},
                                   {KERNEL_CG_UPDATE, cg_update, 5, 4, 2, 0},
                                   {KERNEL_CG_UPDATE, cg_update, 5, 4, 2, 1},
                                   {KERNEL_CG_UPDATE, cg_update, 5, 4, 2, 2},
                                   {KERNEL_CG_SOLUTION, cg_solution, 3, NO_DIAGONAL, 0, 0},
                                   {KERNEL_DOT_PAIR, dot_pair, 3, NO_DIAGONAL, 2, 0},
                                   {KERNEL_JACOBI, jacobi, 3, NO_DIAGONAL, 0, 0},
                                   {KERNEL_CHEBYSHEV_STEP, chebyshev_step, 3, NO_DIAGONAL, 0, 0},

                                   {KERNEL_SMOOTH, smooth, 3, NO_DIAGONAL, 0, 0},

                                   {KERNEL_PCG_UPDATE, pcg_update, 4, NO_DIAGONAL, 1, 0},
                                   {KERNEL_PCG_DIRECTION, pcg_direction, 2, NO_DIAGONAL, 0, 0},
                                   {KERNEL_COCG_DOT, cocg_dot, 2, NO_DIAGONAL, 2, 0},
                                   {KERNEL_COCG_UPDATE, cocg_update, 4, NO_DIAGONAL, 1, 0},
                                   {KERNEL_COCG_DIRECTION, cocg_direction, 2, NO_DIAGONAL, 0, 0},
                                   {KERNEL_PIPECG_UPDATE, pipecg_update, MAX_OPERANDS, NO_DIAGONAL, 3, 0},
                                   {KERNEL_MINRES_LANCZOS, minres_lanczos, 5, 4, 1, 0},
                                   {KERNEL_MINRES_UPDATE, minres_update, 6, NO_DIAGONAL, 1, 0},
                                   {KERNEL_LSQR_LEFT, lsqr_left, 2, NO_DIAGONAL, 1, 0},
                                   {KERNEL_LSQR_RIGHT, lsqr_right, 6, 5, 2, 0},
                                   {KERNEL_BICGSTAB_DIRECTION, bicgstab_direction, 4, 3, 0, 0},
                                   {KERNEL_BICGSTAB_HALF_STEP, bicgstab_half_step, 4, 3, 0, 0},
                                   {KERNEL_BICGSTAB_UPDATE, bicgstab_update, 6, NO_DIAGONAL, 2, 0},
                                   {KERNEL_GMRES_NORMALIZE, gmres_normalize, 3, 2, 0, 0},
                                   {KERNEL_GMRES_PROJECT, gmres_project, MAX_OPERANDS, 1, 2, 2},
                                   {KERNEL_GMRES_PROJECT, gmres_project, MAX_OPERANDS, 1, BASIS_CHUNK, BASIS_CHUNK},
                                   {KERNEL_GMRES_SUBTRACT, gmres_subtract, MAX_OPERANDS, 1, 1, 3},
                                   {KERNEL_GMRES_SUBTRACT, gmres_subtract, MAX_OPERANDS, 1, 1, BASIS_CHUNK}};

/* Each operand's rows and the room behind them, one operand after the other. */
typedef struct Operands {
    const Rig *rig;
    int64_t length;
    double *before;
    double *after;
} Operands;

static void set_scalars(const Rig *rig, const Formula *formula, bool stopped) {
    Frame *frame = rig_frame(rig);
    double scalars[S_COSINES(RESTART)] = {[S_STOP] = stopped,
                                          [S_ALPHA] = alpha,
                                          [S_BETA] = beta,
                                          [S_OMEGA] = omega,
                                          [S_ALPHA_IMAGINARY] = omega,
                                          [S_BETA_IMAGINARY] = sine,
                                          [S_OWED] = owed,
                                          [S_SCALE] = scale,
                                          [S_RESTART] = RESTART,
                                          [S_ITERATION] = formula->variant,
                                          [S_DEFERS] = formula->variant % 2 == 0,
                                          [S_LAST_BETA] = last_beta,
                                          [S_RHO] = rho,
                                          [S_DELTA] = delta,
                                          [S_EPSILON] = epsilon,
                                          [S_PHI] = phi,
                                          [S_SINE] = sine};
    for (int32_t k = 0; k <= RESTART; k++)
        scalars[S_COEFFICIENTS(RESTART) + k] = k < formula->variant ? coefficient(k) : NAN;
    frame_reset_scalars(frame, 0, (StopRule){.restart = RESTART});
    rig_write(rig, frame->scalars.buffer, scalars, (int64_t)COUNT_OF(scalars));
    rig_poison(rig, frame->partials.buffer, frame->partials.bytes / reals_bytes(frame->device, 1));
}

static void launch(const Operands *operands, const Formula *formula, int32_t flags) {
    const Rig *rig = operands->rig;
    Frame *frame = rig_frame(rig);
    Buffer buffers[MAX_OPERANDS] = {{0}};
    for (int32_t slot = 0; slot < formula->operands; slot++) {
        rig_write(rig, rig_vector(rig, slot), operands->before + slot * operands->length, operands->length);
        if (slot != formula->diagonal || (flags & FLAG_JACOBI) != 0)
            buffers[slot] = rig_vector(rig, slot);
    }
    const KernelParameters parameters = {
        .value = (float)constant,
        .weight = (float)weight,
        .gate = S_STOP,
        .flags =
            flags | (formula->kernel == KERNEL_PRODUCT_SUMS || formula->kernel == KERNEL_COPY ? formula->variant : 0),
        .first = formula->kernel == KERNEL_GMRES_SUBTRACT ? S_COEFFICIENTS(RESTART) : 0,
        .items = formula->variant % FLAG_ADD};
    frame_launch(frame, formula->kernel, frame->shape.rows / rows_per_item(formula->kernel), parameters, buffers,
                 MAX_OPERANDS);
    for (int32_t slot = 0; slot < formula->operands; slot++)
        rig_read(rig, operands->after + slot * operands->length, rig_vector(rig, slot), operands->length);
}

static void check_formula(const Operands *operands, const Formula *formula, int32_t flags) {
    const Rig *rig = operands->rig;
    Frame *frame = rig_frame(rig);
    set_scalars(rig, formula, false);
    launch(operands, formula, flags);
    const bool held = (flags & FLAG_HOLD_SUMS) != 0;
    long double sums[1 + BASIS_CHUNK] = {0};
    Row row = {.jacobi = (flags & FLAG_JACOBI) != 0, .variant = formula->variant, .sums = held ? sums + 1 : sums};
    for (int64_t i = 0; i < operands->length; i++) {
        for (int32_t slot = 0; slot < formula->operands; slot++) {
            row.v[slot] = operands->before[slot * operands->length + i];
            row.other[slot] = operands->before[slot * operands->length + smaller(i ^ 1, operands->length - 1)];
        }
        row.sign = i % 2 == 0 ? -1 : 1;
        row.d = row.jacobi && formula->diagonal != NO_DIAGONAL ? row.v[formula->diagonal] : 1;
        if (i < frame->shape.rows - frame->shape.rows % rows_per_item(formula->kernel))
            formula->apply(&row);
        if (i < frame->shape.rows && held)
            sums[0] += row.v[0] * row.v[1];
        for (int32_t slot = 0; slot < formula->operands; slot++)
            check_close(rig, kernel_label(formula->kernel), i, operands->after[slot * operands->length + i],
                        row.v[slot], fmax(1, fabs(row.v[slot])));
    }
    if (held) {
        LAUNCH(frame, KERNEL_DOT, always(), rig_vector(rig, 0), rig_vector(rig, 1));
        check_sums(rig, 1, 1 + HELD_SUMS, sums, 4.0 * frame->shape.rows);
    } else if (formula->sums > 0) {
        check_sums(rig, formula->sums, formula->sums, sums, 4.0 * frame->shape.rows);
    }
}

static void check_gate(const Operands *operands, const Formula *formula) {
    set_scalars(operands->rig, formula, true);
    launch(operands, formula, FLAG_JACOBI);
    assert_true(memcmp(operands->after, operands->before,
                       (size_t)(formula->operands * operands->length) * sizeof(double)) == 0);
}

/* The gather kernel is left to the multiplication, whose halos and hubs go through it. */
void vector_kernels_match_their_formulas(void **state) {
    static const Sample samples[] = {{SHAPE_TRIDIAGONAL, {11, 0, 1}, 0},
                                     {SHAPE_TRIDIAGONAL, {256, 257, 1023}, 0},
                                     {SHAPE_TRIDIAGONAL, {17003, 8193, 7}, 0}};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Rig *rig = rig_from_sample(*state, samples[i]);
        rig_start(rig, "%s method=gmres pc=none restart=%d", settings_under_test(), RESTART);
        const int64_t length = rig_vector_length(rig);
        const Operands operands = {rig, length, rig_doubles(rig->job, MAX_OPERANDS * length),
                                   rig_doubles(rig->job, MAX_OPERANDS * length)};
        for (int64_t k = 0; k < MAX_OPERANDS * length; k++) {
            const double number = sample_number((uint64_t)rig->job->rank, k);
            operands.before[k] = rig->solver->tree.single ? (float)number : number;
        }
        for (const Formula *formula = formulas; formula < formulas + COUNT_OF(formulas); formula++) {
            check_formula(&operands, formula, 0);
            check_formula(&operands, formula, FLAG_JACOBI);
            check_formula(&operands, formula, FLAG_BACKWARD);
            check_formula(&operands, formula, FLAG_JACOBI | FLAG_BACKWARD);
            if (formula->kernel == KERNEL_CG_START || formula->kernel == KERNEL_CG_UPDATE)
                check_formula(&operands, formula, FLAG_JACOBI | FLAG_BACKWARD | FLAG_HOLD_SUMS);
            check_gate(&operands, formula);
        }
        free(operands.before);
        free(operands.after);
        rig_destroy(rig);
    }
}
