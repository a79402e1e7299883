/* A radix search for all the cuts at once. Each step counts the nonzeros in equal bins of the intervals that hold a cut
 * and are still too heavy, and moves each cut into its bin. One step is enough unless the long rows are bunched. */
#include "sparse/assembly/cuts.h"

#include "base/integer.h"
#include "base/memory.h"
#include "sparse/assembly/align.h"
#include "sparse/assembly/balance.h"

enum { BIN_BITS = 14, SHARE_PARTS = 128 };

/* Lies in the rows [first, first + 2^width_bits), which hold `inside` nonzeros and follow `before` others. */
typedef struct Cut {
    int64_t first;
    int width_bits;
    int64_t before;
    int64_t inside;
    int64_t interval; /* its place among the open intervals, or -1 once it is settled */
} Cut;

typedef struct Search {
    Job *job;
    const EntrySet *set;
    Cut *cut;      /* cut[r] is where rank r begins */
    int64_t *open; /* first >> width_bits of each open interval, ascending */
    int64_t intervals;
    int width_bits;
    int split_bits; /* each interval has 2^split_bits bins */
    int64_t most_bins;
    int64_t *bins; /* most_bins for each list */
    int64_t total;
} Search;

static inline void count_row(const Search *search, int64_t *restrict bins, int64_t row) {
    const int64_t prefix = row >> search->width_bits;
    int64_t at = 0;
    for (int64_t rest = search->intervals; rest > 1; rest -= rest / 2)
        at += search->open[at + rest / 2] <= prefix ? rest / 2 : 0;
    const int64_t bin = (row - (prefix << search->width_bits)) >> (search->width_bits - search->split_bits);
    bins[(at << search->split_bits) + bin] += search->open[at] == prefix;
}

static void count_list(Search search, const EntryList *list, int64_t *restrict bins) {
    const EntrySet set = *search.set;
    for (int64_t index = 0; index < list->blocks; index++) {
        const EntryBlock *block = &list->block[index];
        for (int64_t k = 0; k < block->count; k++) {
            const Entry entry = entry_unpack(block->words, k, set.wide);
            count_row(&search, bins, entry.row);
            if (entry_has_image(entry, set.mirror))
                count_row(&search, bins, entry.column);
        }
    }
}

/* Leaves running totals over all ranks and bins in search->bins. */
static void count_bins(const Search *search) {
    const int64_t count = search->intervals << search->split_bits;
#pragma omp parallel for num_threads(search->job->threads)
    for (int list = 0; list < search->set->lists; list++) {
        int64_t *bins = search->bins + list * search->most_bins;
        memset(bins, 0, (size_t)count * sizeof *bins);
        count_list(*search, &search->set->list[list], bins);
    }
    for (int list = 1; list < search->set->lists; list++)
        for (int64_t bin = 0; bin < count; bin++)
            search->bins[bin] += search->bins[list * search->most_bins + bin];
    MPI_Allreduce(MPI_IN_PLACE, search->bins, (int)count, MPI_INT64_T, MPI_SUM, search->job->comm);
    for (int64_t bin = 1; bin < count; bin++)
        search->bins[bin] += search->bins[bin - 1];
}

static int64_t entries_before_bin(const Search *search, int64_t bin) {
    return bin > 0 ? search->bins[bin - 1] : 0;
}

static int64_t ideal_cut(const Search *search, int rank) {
    return share_begin(search->total, rank, search->job->ranks);
}

static void narrow_cut(const Search *search, int64_t target, Cut *cut) {
    const int64_t first_bin = cut->interval << search->split_bits;
    const int64_t offset = cut->before - entries_before_bin(search, first_bin);
    int64_t bin = first_bin;
    for (int64_t step = (INT64_C(1) << search->split_bits) / 2; step > 0; step /= 2)
        bin += offset + entries_before_bin(search, bin + step) <= target ? step : 0;
    cut->width_bits -= search->split_bits;
    cut->first += (bin - first_bin) << cut->width_bits;
    cut->before = offset + entries_before_bin(search, bin);
    cut->inside = search->bins[bin] - entries_before_bin(search, bin);
}

static void narrow_cuts(Search *search) {
    const int ranks = search->job->ranks;
    search->width_bits -= search->split_bits;
    search->intervals = 0;
    for (int rank = 1; rank < ranks; rank++) {
        Cut *cut = &search->cut[rank];
        if (cut->interval < 0)
            continue;
        narrow_cut(search, ideal_cut(search, rank), cut);
        const bool settled = cut->width_bits == 0 || cut->inside <= search->total / ranks / SHARE_PARTS;
        const int64_t prefix = cut->first >> cut->width_bits;
        if (!settled && (search->intervals == 0 || search->open[search->intervals - 1] != prefix))
            search->open[search->intervals++] = prefix;
        cut->interval = settled ? -1 : search->intervals - 1;
    }
}

typedef struct Boundary {
    int64_t row;
    int64_t entries_before;
} Boundary;

static Boundary rank_begin(const Search *search, int rank) {
    if (rank == 0 || rank == search->job->ranks)
        return rank == 0 ? (Boundary){0, 0} : (Boundary){search->set->rows, search->total};
    const Cut *cut = &search->cut[rank];
    if (2 * (ideal_cut(search, rank) - cut->before) < cut->inside)
        return (Boundary){smaller(cut->first, search->set->rows), cut->before};
    return (Boundary){smaller(cut->first + (INT64_C(1) << cut->width_bits), search->set->rows),
                      cut->before + cut->inside};
}

/* Whether any of `range` may change owner. */
static bool may_move(const Layout *rows, const Layout *moved, IndexRange range) {
    const int owner = layout_owner(rows, range.begin);
    return range.begin < moved->begin[owner] || range.end > smaller(rows->begin[owner + 1], moved->begin[owner + 1]);
}

static inline void move_entry(const Layout *rows, const Layout *moved, int64_t row, int64_t *load) {
    const int owner = layout_owner(rows, row);
    if (!range_holds((IndexRange){moved->begin[owner], moved->begin[owner + 1]}, row)) {
        load[owner]--;
        load[layout_owner(moved, row)]++;
    }
}

static void move_block(const EntrySet *set, const EntryBlock *block, const Layout *rows, const Layout *moved,
                       int64_t *load) {
    if (!may_move(rows, moved, block->rows) && !(set->mirror != 0 && may_move(rows, moved, block->columns)))
        return;
    for (int64_t k = 0; k < block->count; k++) {
        const Entry entry = entry_unpack(block->words, k, set->wide);
        move_entry(rows, moved, entry.row, load);
        if (entry_has_image(entry, set->mirror))
            move_entry(rows, moved, entry.column, load);
    }
}

/* The search knows each rank's nonzeros under `rows`, so only the blocks near a cut are read again. */
static void count_loads(const void *context, const Layout *rows, const Layout *moved, int64_t *load) {
    const Search *search = context;
    const Job *job = search->job;
    const EntrySet *set = search->set;
    load[job->rank] += rank_begin(search, job->rank + 1).entries_before - rank_begin(search, job->rank).entries_before;
    if (memcmp(rows->begin, moved->begin, (size_t)job->ranks * sizeof *rows->begin) == 0)
        return;
#pragma omp parallel for reduction(+ : load[:job->ranks]) num_threads(job->threads)
    for (int list = 0; list < set->lists; list++)
        for (int64_t index = 0; index < set->list[list].blocks; index++)
            move_block(set, &set->list[list].block[index], rows, moved, load);
}

static int bit_length(int64_t value) {
    return value > 0 ? 64 - __builtin_clzll((uint64_t)value) : 0;
}

static Status allocate_search(Search *search) {
    Job *job = search->job;
    search->most_bins = larger(1 << BIN_BITS, 2 * (int64_t)job->ranks);
    TRY(ALLOCATE(&job->error, search->cut, job->ranks));
    TRY(ALLOCATE_ZEROED(&job->error, search->open, job->ranks));
    return ALLOCATE(&job->error, search->bins, search->set->lists * search->most_bins);
}

static Status find_cuts(Search *search, int32_t block_size, Layout *rows) {
    Job *job = search->job;
    TRY(job_agree(job, allocate_search(search)));
    for (int rank = 0; rank < job->ranks; rank++)
        search->cut[rank] = (Cut){.width_bits = search->width_bits};
    while (search->intervals > 0) {
        search->split_bits = (int)smaller(larger(BIN_BITS - bit_length(search->intervals - 1), 1), search->width_bits);
        count_bins(search);
        /* The first step's bins cover all the rows. */
        search->total = larger(search->total, entries_before_bin(search, search->intervals << search->split_bits));
        narrow_cuts(search);
    }
    if (search->total == 0)
        return balance_evenly(job, search->set->rows, rows);
    TRY(layout_create(job, rank_begin(search, job->rank + 1).row - rank_begin(search, job->rank).row, rows));
    const bool square = search->set->rows * block_size == search->set->columns;
    return square ? align_rows(job, (EntryCounter){count_loads, search}, block_size, rows) : LAMINA_OK;
}

Status cuts_balance_rows(Job *job, const EntrySet *set, int32_t block_size, Layout *rows) {
    if (job->ranks == 1)
        return layout_create(job, set->rows, rows);
    Search search = {.job = job, .set = set, .intervals = 1, .width_bits = bit_length(set->rows)};
    const Status status = find_cuts(&search, block_size, rows);
    free(search.cut);
    free(search.open);
    free(search.bins);
    return status;
}
