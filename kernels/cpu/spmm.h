/* The SpMM on a CPU, after cpu/spmv.h, whose bits it gives for each right-hand side. */

#include "cpu/panels.h"

enum {
    STRIP = 4,              /* positions whose sums share the registers */
    AHEAD = 8,              /* positions by which x is prefetched */
    CACHED_REALS = 1 << 20, /* a larger panel is written past the caches */
    DECODED_PLANES = 36,    /* of a slice at a time, which with the sums stay in the nearest cache */
    RUN_BYTES = 1 << 18     /* of slices that stay in the next one from one right-hand side to the next */
};

/* The right-hand sides that have not stopped. The last one also fills the rest of a panel's width. */
typedef struct Running {
    int32_t count;
    int32_t width;
    int32_t column[MAX_RHS];
} Running;

typedef struct Decoded {
    _Alignas(CACHE_LINE) real value[DECODED_PLANES][SLICE_ROWS];
    uint32_t at[DECODED_PLANES + 1][SLICE_ROWS]; /* in the panel. Only prefetches read past the decoded columns. */
    int32_t column[SLICE_ROWS];                  /* the last */
} Decoded;

static Running running_of(const CpuArguments *arguments) {
    const KernelParameters parameters = arguments->parameters;
    Running running = {0};
    for (int32_t column = 0; column < parameters.columns; column++)
        if (BUFFER(real, BUFFER_SCALARS)[(int64_t)column * parameters.step + parameters.held] == 0)
            running.column[running.count++] = column;
    running.width = (running.count + PANEL_UNIT - 1) & -PANEL_UNIT;
    for (int32_t k = running.count; k < running.width; k++)
        running.column[k] = running.column[k - 1];
    return running;
}

/* Points `one`, a copy of the arguments, at one right-hand side. */
DEVICE_FUNCTION void select_column(const CpuArguments *arguments, int64_t column, CpuArguments *one) {
    const KernelParameters *parameters = &arguments->parameters;
    void **operands = one->buffers + BUFFER_OPERANDS;
    operands[SPMV_X] = OPERAND(real, SPMV_X) + column * parameters->source_pitch;
    operands[SPMV_Y] = OPERAND(real, SPMV_Y) + column * parameters->pitch;
    operands[SPMV_W] = needs_w(parameters->flags) ? OPERAND(real, SPMV_W) + column * parameters->pitch : NULL;
    operands[SPMV_PIECE_SUMS] = OPERAND(real, SPMV_PIECE_SUMS) + column * parameters->stride;
}

static void multiply_in_turn(const CpuArguments *arguments, const Running *running, int32_t begin, int32_t end) {
    const SliceHeader *slices = OPERAND(const SliceHeader, SPMV_SLICES);
    const bool has_blocks = FORM_IN(arguments->parameters.flags) != FORM_SCALAR;
    CpuArguments one = *arguments;
    for (int32_t stop = begin; begin < end; begin = stop) {
        while (stop < end && slices[stop].payload - slices[begin].payload < RUN_BYTES / PAYLOAD_UNIT)
            stop++;
        for (int32_t k = 0; k < running->count; k++) {
            select_column(arguments, running->column[k], &one);
            (has_blocks ? multiply_block_run : multiply_run)(&one, begin, stop);
        }
    }
}

/* One group's work on the panel. */
typedef struct PanelRun {
    const CpuArguments *arguments;
    const Running *running;
    CpuArguments one; /* of one right-hand side */
    real *window;     /* the interleaved products of the sorted rows from `window_row` on */
    int32_t window_row;
    int32_t window_end; /* the words of `present` that are in use */
    int32_t window_slices;
    uint64_t present[MOST_WINDOW * MAX_FORM_SIZE / SLICE_ROWS]; /* a bit for each of those that it holds */
} PanelRun;

static void interleave(const CpuArguments *arguments, const Running *running, int32_t begin, int32_t end) {
    real *panel = BUFFER(real, BUFFER_PANEL);
    const int64_t width = running->width;
    const bool is_cached = arguments->parameters.count * width < CACHED_REALS;
    const real *x[MAX_RHS] = {NULL};
    for (int32_t k = 0; k < width; k++)
        x[k] = OPERAND(const real, SPMV_X) + (int64_t)running->column[k] * arguments->parameters.source_pitch;
    int32_t row = begin;
    for (; row + LANES <= end; row += LANES) {
        for (int32_t k = 0; k < width; k += LANES) {
            Lanes square[LANES];
            UNROLLED
            for (int32_t i = 0; i < LANES; i++) {
                __builtin_prefetch(x[k + i] + row + SLICE_ROWS);
                square[i] = lanes_load(x[k + i] + row);
            }
            lanes_transpose(square);
            UNROLLED
            for (int32_t i = 0; i < LANES; i++) {
                if (is_cached)
                    lanes_store(panel + (row + i) * width + k, square[i]);
                else
                    lanes_stream(panel + (row + i) * width + k, square[i]);
            }
        }
    }
    lanes_end_stream();
    for (; row < end; row++)
        for (int32_t k = 0; k < width; k++)
            panel[row * width + k] = x[k][row];
}

/* One register of right-hand sides of 64 rows. */
DEVICE_FUNCTION void deinterleave(const real *from, int64_t width, real to[LANES][SLICE_ROWS]) {
    for (int32_t p = 0; p < SLICE_ROWS; p += LANES) {
        Lanes square[LANES];
        UNROLLED
        for (int32_t i = 0; i < LANES; i++)
            square[i] = lanes_load(from + (p + i) * width);
        lanes_transpose(square);
        UNROLLED
        for (int32_t i = 0; i < LANES; i++)
            lanes_store(to[i] + p, square[i]);
    }
}

/* Those of 64 rows that have a bit in `present`, from their interleaved products. */
static void finish_interleaved(PanelRun *run, int32_t first, uint64_t present, const real *from) {
    const bool is_full = present == UINT64_MAX;
    SliceHeader header = {.first_row = first, .rows = is_full ? SLICE_ROWS : 0, .kind = is_full ? 0 : 16 * ROWS_LISTED};
    uint16_t list[SLICE_ROWS] = {0};
    _Alignas(CACHE_LINE) real products[LANES][SLICE_ROWS];
    for (; !is_full && present != 0; present &= present - 1)
        list[header.rows++] = (uint16_t)__builtin_ctzll(present);
    for (int32_t k = 0; k < run->running->count; k++) {
        real *own = products[k % LANES];
        if (k % LANES == 0)
            deinterleave(from + k, run->running->width, products);
        for (int32_t p = 0; !is_full && p < header.rows; p++)
            own[p] = own[list[p]];
        select_column(run->arguments, run->running->column[k], &run->one);
        finish_slice(&run->one, header, list, own);
    }
}

static void finish_window(PanelRun *run) {
    for (int32_t word = 0; word < run->window_end; word++) {
        if (run->present[word] != 0)
            finish_interleaved(run, run->window_row + word * SLICE_ROWS, run->present[word],
                               run->window + (int64_t)word * SLICE_ROWS * run->running->width);
        run->present[word] = 0;
    }
    run->window_end = run->window_slices = 0;
}

DEVICE_FUNCTION void decode_values(const Multiplier *with, const uint8_t *values, int32_t first, int32_t count,
                                   Coding coding, Decoded *to) {
    for (int32_t plane = 0; plane < count; plane++) {
        UNROLLED
        for (int32_t p = 0; p < SLICE_ROWS; p += LANES)
            lanes_store(to->value[plane] + p, load_values(with, values, (first + plane) * SLICE_ROWS + p, coding));
    }
}

/* Columns [first, first + count) of a slice. */
static void decode(const CpuArguments *arguments, SliceHeader header, int32_t first, int32_t count, int32_t panel_width,
                   Decoded *restrict to) {
    const int32_t planes = FORM_PLANES(FORM_IN(arguments->parameters.flags)), width = SLICE_INDEX_WIDTH(header);
    const Coding coding = coding_of(arguments);
    const Multiplier with = multiplier_of(arguments, VALUES_FULL);
    const uint8_t *values = payload_of(arguments, header) + SLICE_LIST_BYTES(header);
    const uint8_t *indices = values + (ptrdiff_t)PLANE_BYTES(header.length * planes, value_bytes_of(coding));
    if (coding == VALUES_FLOAT)
        decode_values(&with, values, first * planes, count * planes, VALUES_FLOAT, to);
    else if (coding == VALUES_ROUNDED)
        decode_values(&with, values, first * planes, count * planes, VALUES_ROUNDED, to);
    else if (coding == VALUES_FULL)
        decode_values(&with, values, first * planes, count * planes, VALUES_FULL, to);
    else
        decode_values(&with, values, first * planes, count * planes, VALUES_CODED, to);
    for (int32_t j = 0; j < count; j++) {
        const uint8_t *own = indices + (ptrdiff_t)(first + j) * SLICE_ROWS * width;
        const int32_t diagonal = width <= INDEX_NEAR ? with.patterns[header.base + first + j] + header.first_row : 0;
        for (int32_t p = 0; p < SLICE_ROWS; p++) {
            to->column[p] = width == INDEX_FULL   ? ((const int32_t *)own)[p]
                            : width == INDEX_STEP ? to->column[p] + ((const uint16_t *)own)[p]
                                                  : diagonal + p + (width == INDEX_NEAR ? own[p] : 0);
            to->at[j][p] = (uint32_t)(to->column[p] * panel_width);
        }
    }
    memset(to->at[count], 0, sizeof to->at[count]);
}

/* Adds so many decoded columns to the sums of a few positions from `first` on, for one or two registers of right-hand
 * sides. */
DEVICE_FUNCTION void add_strip(const Decoded *from, int32_t count, int32_t first, int32_t positions, int32_t form,
                               int32_t registers, const real *x, int64_t width, real *products) {
    const int32_t block_size = FORM_SIZE(form);
    Lanes sums[STRIP * MAX_FORM_SIZE][2];
    UNROLLED
    for (int32_t row = 0; row < positions * block_size; row++)
        for (ptrdiff_t r = 0; r < registers; r++)
            sums[row][r] = lanes_load(products + row * width + r * LANES);
    const uint32_t *at = (const uint32_t *)from->at + first;
    const real *values = (const real *)from->value + first;
    for (int32_t j = 0; j < count; j++, at += SLICE_ROWS, values += (ptrdiff_t)FORM_PLANES(form) * SLICE_ROWS) {
        UNROLLED
        for (int32_t p = 0; p < positions; p++) {
            UNROLLED
            for (int32_t k = 0; k < block_size; k++) {
                UNROLLED
                for (ptrdiff_t r = 0; r < registers; r++) {
                    const real *own = x + k * width + r * LANES;
                    const Lanes factors = lanes_load(own + at[p]);
                    if (r * LANES % PANEL_UNIT == 0)
                        __builtin_prefetch(own + at[p + AHEAD / block_size]);
                    UNROLLED
                    for (int32_t i = 0; i < block_size; i++) {
                        const Lanes value = lanes_repeat(values[FORM_PLANE(form, i, k) * SLICE_ROWS + p]);
                        Lanes *sum = &sums[p * block_size + i][r];
                        *sum = lanes_multiply_add(FORM_NEGATES(form, i, k) ? -value : value, factors, *sum);
                    }
                }
            }
        }
    }
    UNROLLED
    for (int32_t row = 0; row < positions * block_size; row++)
        for (ptrdiff_t r = 0; r < registers; r++)
            lanes_store(products + row * width + r * LANES, sums[row][r]);
}

/* Meanwhile it fetches the next slice, and what finishing as many rows from `next_row` on will need. */
DEVICE_FUNCTION void multiply_interleaved(PanelRun *run, SliceHeader header, int32_t form, int32_t next_row,
                                          real *products) {
    const CpuArguments *arguments = run->arguments;
    const int32_t block_size = FORM_SIZE(form), positions = form == FORM_SCALAR ? STRIP : STRIP / 2;
    const int32_t most = DECODED_PLANES / FORM_PLANES(form), width = run->running->width;
    const int32_t item_bytes = FORM_PLANES(form) * value_bytes_of(coding_of(arguments)) + SLICE_INDEX_WIDTH(header);
    const uint8_t *ahead = payload_of(arguments, header) + (ptrdiff_t)header.length * SLICE_ROWS * item_bytes;
    const real *panel = BUFFER(const real, BUFFER_PANEL);
    Decoded decoded;
    for (int32_t p = 0; p < SLICE_ROWS; p++)
        decoded.column[p] = header.base;
    memset(products, 0, (size_t)(SLICE_ROWS * block_size * width) * sizeof *products);
    for (int32_t j = 0, fetched = 0; j < header.length; j += most) {
        const int32_t count = header.length - j < most ? header.length - j : most;
        decode(arguments, header, j, count, width, &decoded);
        for (int32_t p = 0; p < header.rows; p += positions, ahead += (ptrdiff_t)count * positions * item_bytes) {
            for (int32_t byte = 0; byte < count * positions * item_bytes; byte += CACHE_LINE)
                __builtin_prefetch(ahead + (ptrdiff_t)2 * PAYLOAD_UNIT + byte);
            for (; fetched * SLICE_ROWS < (p + positions) * run->running->count; fetched++) {
                select_column(arguments, run->running->column[fetched], &run->one);
                prefetch_rows(&run->one, next_row, SLICE_ROWS * block_size);
            }
            real *sums = products + (ptrdiff_t)p * block_size * width;
            int32_t k = 0;
            for (; k + 2 * LANES <= width; k += 2 * LANES)
                add_strip(&decoded, count, p, positions, form, 2, panel + k, width, sums + k);
            if (2 * LANES > PANEL_UNIT && k < width)
                add_strip(&decoded, count, p, positions, form, 1, panel + k, width, sums + k);
        }
    }
}

/* How many of these rows the matrix has. */
DEVICE_FUNCTION int32_t rows_within(const CpuArguments *arguments, int32_t first, int32_t count) {
    const int32_t left = arguments->parameters.items - first;
    return FORM_IN(arguments->parameters.flags) != FORM_SCALAR && left < count ? left : count;
}

DEVICE_FUNCTION void hold_listed(PanelRun *run, SliceHeader header, int32_t block_size, const real *products) {
    const uint16_t *list = (const uint16_t *)payload_of(run->arguments, header);
    const int64_t width = run->running->width;
    for (int32_t p = 0; p < header.rows; p++) {
        const int32_t first = list[p] * block_size;
        for (int32_t i = 0; i < rows_within(run->arguments, run->window_row + first, block_size); i++) {
            const int32_t row = first + i, word = row / SLICE_ROWS;
            for (int32_t k = 0; k < width; k += LANES)
                lanes_store(run->window + row * width + k, lanes_load(products + (p * block_size + i) * width + k));
            run->present[word] |= UINT64_C(1) << row % SLICE_ROWS;
            run->window_end = word < run->window_end ? run->window_end : word + 1;
        }
    }
}

DEVICE_FUNCTION void multiply_slice_by_panel(PanelRun *run, SliceHeader header, int32_t form) {
    const CpuArguments *arguments = run->arguments;
    const int32_t block_size = FORM_SIZE(form), width = run->running->width, kind = SLICE_ROW_KIND(header);
    const int32_t first = header.first_row * block_size;
    _Alignas(CACHE_LINE) real products[MAX_FORM_SIZE * SLICE_ROWS * MAX_RHS];
    if (kind == ROWS_LISTED && first != run->window_row) {
        finish_window(run);
        run->window_row = first;
    }
    multiply_interleaved(run, header, form,
                         first + (kind == ROWS_LISTED ? run->window_slices++ : 1) * SLICE_ROWS * block_size, products);
    if (kind == ROWS_LISTED) {
        hold_listed(run, header, block_size, products);
        return;
    }
    for (int32_t p = 1; kind >= ROWS_ONE && p < header.rows; p++)
        for (int32_t k = 0; k < width; k += LANES)
            lanes_store(products + k, lanes_load(products + k) + lanes_load(products + (ptrdiff_t)p * width + k));
    real *piece_sums = OPERAND(real, SPMV_PIECE_SUMS);
    for (int32_t k = 0; kind == ROWS_PIECE && k < run->running->count; k++)
        piece_sums[(int64_t)run->running->column[k] * arguments->parameters.stride + first] = products[k];
    const int32_t rows =
        kind == ROWS_CONSECUTIVE ? rows_within(arguments, first, header.rows * block_size) : kind == ROWS_ONE;
    for (int32_t done = 0; done < rows; done += SLICE_ROWS)
        finish_interleaved(run, first + done,
                           rows - done < SLICE_ROWS ? (UINT64_C(1) << (rows - done)) - 1 : UINT64_MAX,
                           products + (ptrdiff_t)done * width);
}

static void multiply_by_panel(const CpuArguments *arguments, const Running *running, int32_t group, int32_t begin,
                              int32_t end) {
    const int32_t form = FORM_IN(arguments->parameters.flags);
    PanelRun run = {arguments, running, *arguments,
                    .window =
                        BUFFER(real, BUFFER_WINDOWS) + group * (int64_t)arguments->parameters.value * running->width};
    for (int32_t slice = begin; slice < end; slice++) {
        const SliceHeader header = OPERAND(const SliceHeader, SPMV_SLICES)[slice];
        if (form == FORM_SCALAR)
            multiply_slice_by_panel(&run, header, FORM_SCALAR);
        else if (form == FORM_3X3)
            multiply_slice_by_panel(&run, header, FORM_3X3);
        else if (form == FORM_2X2)
            multiply_slice_by_panel(&run, header, FORM_2X2);
        else
            multiply_slice_by_panel(&run, header, FORM_COMPLEX);
    }
    finish_window(&run);
}

#define HAS_OWN_SPMM
KERNEL(spmm) {
    const Running running = running_of(arguments);
    const int32_t flags = arguments->parameters.flags;
    const int32_t begin = first_slice_of(arguments, group), end = first_slice_of(arguments, group + 1);
    const bool has_panel = running.count >= LEAST_PANEL_COLUMNS;
    if ((flags & FLAG_INTERLEAVE) != 0)
        interleave(arguments, &running, begin, has_panel ? end : begin);
    else if ((flags & FLAG_PANEL) != 0 && has_panel)
        multiply_by_panel(arguments, &running, group, begin, end);
    else
        multiply_in_turn(arguments, &running, begin, end);
}

#define spmm_blocks spmm
