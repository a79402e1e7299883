/* The bytes of patches, read by a decoder written from patch_format.h alone. */
#include "support/packing.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct Reader {
    const PackedMatrix *packed;
    int32_t lanes;
    const double *x;
    double *y;
    int32_t *owners; /* the patches that have each node */
    int64_t mirrored;
    int64_t plain;
} Reader;

static int64_t place_of(const Reader *reader, int32_t lane, int64_t k) {
    return k / 2 * 2 * reader->lanes + 2 * (int64_t)lane + k % 2;
}

static void add_block(Reader *reader, const double *block, int32_t row, int32_t column, bool is_image) {
    const int32_t form = reader->packed->form, block_size = FORM_SIZE(form);
    for (int32_t i = 0; i < block_size; i++) {
        for (int32_t k = 0; k < block_size; k++) {
            const double value = form == FORM_COMPLEX ? (i == k  ? block[0]
                                                         : i < k ? block[1]
                                                                 : -block[1])
                                                      : block[is_image ? k * block_size + i : i * block_size + k];
            assert_true(column + k < reader->packed->columns || value == 0);
            reader->y[row + i] += value != 0 ? value * reader->x[column + k] : 0;
        }
    }
}

/* No two lanes may add to one node in a step. The sums that are left at the end are one more step. */
static void read_patch(Reader *reader, SliceHeader header, bool is_interior) {
    const int32_t lanes = reader->lanes, planes = FORM_PLANES(reader->packed->form), own = PATCH_OWN_NODES(header);
    const int32_t steps = PATCH_SLOTS(header) / lanes;
    const double *values = (const double *)(reader->packed->payload + (int64_t)header.payload * PAYLOAD_UNIT);
    const uint16_t *indices = (const uint16_t *)(values + (int64_t)PATCH_SLOTS(header) * planes);
    const int32_t *nodes = (const int32_t *)(indices + PATCH_SLOTS(header) + (lanes > 1 ? lanes : 0));
    int32_t rows[PATCH_LANES];
    int32_t added_before[MOST_PATCH_NODES] = {0};
    for (int32_t lane = 0; lane < lanes; lane++)
        rows[lane] = lanes > 1 ? indices[PATCH_SLOTS(header) + lane] : NO_PATCH_ROW;
    for (int32_t node = 0; node < PATCH_NODES(header); node++) {
        assert_true(nodes[node] <
                    (is_interior || node < own ? reader->packed->owned_columns : reader->packed->columns));
        reader->owners[nodes[node]] += node < own;
    }
    for (int32_t slot = 0; slot < (steps + 1) * lanes; slot++) {
        const int32_t step = slot / lanes, lane = slot % lanes;
        const int32_t index = step < steps ? indices[place_of(reader, lane, step)] : PATCH_CLOSES;
        const int32_t node = index & PATCH_NODE_BITS, kind = index & PATCH_CLOSES;
        const int32_t target = kind == PATCH_MIRRORED ? node : kind != 0 ? rows[lane] : NO_PATCH_ROW;
        if (target != NO_PATCH_ROW) {
            assert_true(target < own && added_before[target] <= step);
            added_before[target] = step + 1;
        }
        rows[lane] = kind == PATCH_STARTS ? node : kind == PATCH_CLOSES ? NO_PATCH_ROW : rows[lane];
        double block[MAX_FORM_SIZE * MAX_FORM_SIZE] = {0};
        for (int32_t k = 0; k < planes && step < steps; k++)
            block[k] = values[place_of(reader, lane, (int64_t)step * planes + k)];
        assert_true(node < PATCH_NODES(header) && (rows[lane] != NO_PATCH_ROW || block[0] == 0));
        if (rows[lane] != NO_PATCH_ROW)
            add_block(reader, block, nodes[rows[lane]], nodes[node], false);
        if (kind == PATCH_MIRRORED)
            add_block(reader, block, nodes[node], nodes[rows[lane]], true);
        reader->mirrored += kind == PATCH_MIRRORED;
        reader->plain += kind == 0 && block[0] != 0;
    }
}

/* Returns the share of the blocks beside the diagonal that are mirrored. */
static double compare_product(Job *job, const Csr *csr, const PackedMatrix *packed, bool paired) {
    double *x = rig_doubles(job, csr->columns);
    Reader reader = {packed, paired ? PATCH_LANES : 1, x, rig_doubles(job, csr->rows),
                     .owners = calloc((size_t)csr->columns + 1, sizeof(int32_t))};
    assert_non_null(reader.owners);
    for (int32_t column = 0; column < csr->columns; column++)
        x[column] = sample_number(1, column);
    for (int32_t patch = 0; patch < packed->slice_count; patch++) {
        const SliceHeader header = packed->slices[patch];
        assert_true((PATCH_NODES(header) + PATCH_OWN_NODES(header)) * FORM_SIZE(packed->form) <= packed->patch_reals);
        read_patch(&reader, header, patch < packed->interior_slices);
    }
    for (int32_t row = 0; row < csr->rows; row++) {
        double sum = 0;
        FOR_EACH_ENTRY (entry, csr, row)
            sum += csr->value[entry] * x[csr->column[entry]];
        assert_true(fabs(reader.y[row] - sum) <= 16 * DBL_EPSILON * csr_row_length(csr, row));
        assert_int_equal(reader.owners[row], row % FORM_SIZE(packed->form) == 0);
    }
    free(x);
    free(reader.y);
    free(reader.owners);
    return (double)reader.mirrored / (double)larger(reader.mirrored + reader.plain, 1);
}

static PackedMatrix pack(const Rig *rig, const PackOptions *options, int threads) {
    Job job = *rig->job;
    job.threads = threads;
    PackedMatrix packed;
    assert_ok(&job, packed_create(&job, &rig->matrix.local, options, &packed));
    return packed;
}

/* Returns that share, or -1 where the matrix is not in patches. */
static double check_patches(const Rig *rig, PackOptions options) {
    PackedMatrix one = pack(rig, &options, 1), many = pack(rig, &options, 3);
    check_same_tiles(&one, &many);
    const double share = one.patch_reals > 0 ? compare_product(rig->job, &rig->matrix.local, &one, options.paired) : -1;
    assert_true(one.patch_reals * (int64_t)sizeof(double) <= options.patch_bytes);
    packed_destroy(&one);
    packed_destroy(&many);
    return share;
}

static void most_pairs_of_a_mesh_are_stored_once(void **state) {
    for (size_t i = 0; i < COUNT_OF(mesh_samples); i++) {
        Rig *rig = rig_from_sample(*state, mesh_samples[i]);
        PackOptions cramped = with_patches(true);
        cramped.patch_bytes = 24 << 10;
        const double share = fmin(check_patches(rig, with_patches(true)), check_patches(rig, with_patches(false)));
        const double cramped_share = check_patches(rig, cramped);
        assert_true(rig->job->rank > 0 || (share > 0.7 && cramped_share > 0.3));
        rig_destroy(rig);
    }
}

/* Every other node loses its diagonal, and all pairs differ by the rounding of their rows' larger terms. */
static void rounding_in_a_constraint_keeps_its_pairs(void **state) {
    Job alone;
    job_create_local(&alone, *state);
    Rig *rig = rig_from_model(&alone, "gen:diffusion27:14");
    const Csr *csr = &rig->matrix.local;
    for (int32_t row = 0; row < csr->rows; row++) {
        FOR_EACH_ENTRY (entry, csr, row) {
            const int32_t column = csr->column[entry];
            csr->value[entry] = column == row ? row % 2
                                : abs(column - row) == 1
                                    ? 1
                                    : 1e-3 + 1e-7 * (row + column) + (column < row ? DBL_EPSILON : 0);
        }
    }
    assert_true(check_patches(rig, with_patches(true)) > 0.7);
    rig_destroy(rig);
    job_destroy(&alone);
}

/* Patches must then be right, or be declined. */
static void any_other_matrix_keeps_its_values(void **state) {
    const Job *job = *state;
    int32_t taken = 0;
    for (Shape shape = SHAPE_EMPTY; shape <= SHAPE_COMPLEX; shape++) {
        Rig *rig = rig_from_sample(*state, (Sample){shape, {1800, 402, 6}, 0});
        const double share = check_patches(rig, with_patches(true));
        assert_true(share <= 0);
        taken += share == 0;
        PackOptions where_it_pays = with_patches(true);
        where_it_pays.any_patches = false;
        assert_true(check_patches(rig, where_it_pays) < 0);
        rig_destroy(rig);
    }
    assert_true(job->rank > 0 || taken >= 6);
}

static bool pays(Job *job, const char *model) {
    Rig *rig = rig_from_model(job, model);
    PackOptions options = with_patches(true);
    options.any_patches = false;
    const bool is_taken = check_patches(rig, options) >= 0;
    rig_destroy(rig);
    return is_taken;
}

static void they_pay_on_meshes_and_not_on_stencils_or_networks(void **state) {
    Job alone;
    job_create_local(&alone, *state);
    assert_true(pays(&alone, "gen:geometric:6000"));
    assert_true(pays(&alone, "gen:elasticity:13"));
    assert_false(pays(&alone, "gen:diffusion27:16"));
    assert_false(pays(&alone, "gen:powerlaw:6000"));
    job_destroy(&alone);
}

/* Multigrid is kept, with its copy of the patches. More ranks would need a larger solid. */
static void many_right_hand_sides_get_slices(void **state) {
    const Job *job = *state;
    if (job->ranks > 1)
        skip();
    Rig *rig = rig_from_model(*state, "gen:elasticity:26");
    rig_start(rig, "backend=cpu pc=amg method=cg");
    assert_ok(rig->job, rig_solve(rig));
    assert_true(rig_stored(rig)->packed.patch_reals > 0);
    const int64_t alone = rig->result.iterations;
    assert_in_range(rig_solve_several(rig), 1, alone + 2);
    assert_int_equal(rig_stored(rig)->packed.patch_reals, 0);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(most_pairs_of_a_mesh_are_stored_once),
                                       cmocka_unit_test(rounding_in_a_constraint_keeps_its_pairs),
                                       cmocka_unit_test(any_other_matrix_keeps_its_values),
                                       cmocka_unit_test(they_pay_on_meshes_and_not_on_stencils_or_networks),
                                       cmocka_unit_test(many_right_hand_sides_get_slices)};
    return harness_run(tests, COUNT_OF(tests));
}
