/* Bertsekas's auction. A row without a column takes the one whose log|a| most exceeds its price, and raises that price
 * by its lead over the second. Ranks bid on their own copies of the prices, and after each round a column's owner
 * accepts the highest bid. */
#include "graph/auction.h"

#include "base/memory.h"
#include "sparse/exchange.h"
#include "sparse/transfer.h"

#include <math.h>

enum { NONE = -1, GIVEN_UP = -2, MOST_ROUNDS = 400, MOST_PASSES = 100 };

static const double MOST_RAISE = 30, MOST_LOSS = 700;

typedef struct Bid {
    double price;
    int64_t row; /* global, or NONE */
} Bid;

typedef struct Auction {
    Engine *engine;
    const DistMatrix *matrix;
    const HaloPlan *plan;
    double *weight;     /* of each nonzero: the logarithm of its share of its row's largest */
    Bid *bids;          /* the highest known for each column, ghosts included */
    Bid *shared;        /* one for each of the plan's sends */
    int32_t *column_of; /* each row's */
    int32_t *bidders;   /* a ring of the rows that have none */
    int32_t next_bidder;
    int32_t bidder_count;
    int64_t work_left; /* in nonzeros */
} Auction;

static void weigh(Auction *auction) {
    const Csr *csr = &auction->matrix->local;
    for (int32_t column = 0; column < csr->columns; column++)
        auction->bids[column] = (Bid){-MOST_LOSS, NONE};
    for (int32_t row = 0; row < csr->rows; row++) {
        double largest = 0;
        FOR_EACH_ENTRY (entry, csr, row)
            largest = fmax(largest, fabs(csr->value[entry]));
        FOR_EACH_ENTRY (entry, csr, row) {
            Bid *bid = &auction->bids[csr->column[entry]];
            auction->weight[entry] = csr->value[entry] != 0 ? log(fabs(csr->value[entry])) - log(largest) : -INFINITY;
            bid->price = fmax(bid->price, auction->weight[entry]);
        }
    }
}

/* Every rank learns the highest bid for each of its columns. A tie goes to the owner, and then to the lowest rank. */
static Status settle(Auction *auction) {
    const HaloPlan *plan = auction->plan;
    const HaloPlan back = {.sources = plan->targets,
                           .source_count = plan->target_count,
                           .targets = plan->sources,
                           .target_count = plan->source_count};
    Bid *bids = auction->bids, *ghosts = bids + auction->matrix->local.owned_columns;
    TRY(exchange_items(auction->engine, &back, ghosts, auction->shared, sizeof(Bid)));
    for (int32_t i = 0; i < plan->sends; i++)
        if (auction->shared[i].price > bids[plan->send_index[i]].price)
            bids[plan->send_index[i]] = auction->shared[i];
    for (int32_t i = 0; i < plan->sends; i++)
        auction->shared[i] = bids[plan->send_index[i]];
    return exchange_items(auction->engine, plan, auction->shared, ghosts, sizeof(Bid));
}

static void add_bidder(Auction *auction, int32_t row) {
    auction->column_of[row] = NONE;
    auction->bidders[((int64_t)auction->next_bidder + auction->bidder_count++) % auction->matrix->rows.count] = row;
}

/* A diagonal that is about as good as any other entry stays. */
static void keep_diagonal(Auction *auction) {
    const Csr *csr = &auction->matrix->local;
    for (int32_t row = 0; row < csr->rows; row++) {
        double best = -MOST_LOSS, own = -INFINITY;
        FOR_EACH_ENTRY (entry, csr, row) {
            const double gain = auction->weight[entry] - auction->bids[csr->column[entry]].price;
            best = fmax(best, gain);
            own = csr->column[entry] == row ? gain : own;
        }
        auction->column_of[row] = row;
        if (own > best - 0.5)
            auction->bids[row].row = auction->matrix->rows.first + row;
        else
            add_bidder(auction, row);
    }
}

static void make_bid(Auction *auction, int32_t row, double step) {
    const Csr *csr = &auction->matrix->local;
    const Layout *rows = &auction->matrix->rows;
    double best = -MOST_LOSS, second = -INFINITY;
    int32_t choice = GIVEN_UP;
    FOR_EACH_ENTRY (entry, csr, row) {
        const double gain = auction->weight[entry] - auction->bids[csr->column[entry]].price;
        second = fmax(second, fmin(gain, best));
        choice = gain > best ? csr->column[entry] : choice;
        best = fmax(best, gain);
    }
    auction->work_left -= 1 + csr_row_length(csr, row);
    auction->column_of[row] = choice;
    if (choice == GIVEN_UP)
        return;
    Bid *bid = &auction->bids[choice];
    const int64_t outbid = bid->row - rows->first;
    if (outbid >= 0 && outbid < rows->count)
        add_bidder(auction, (int32_t)outbid);
    *bid = (Bid){bid->price + fmin(best - second, MOST_RAISE) + step, rows->first + row};
}

/* The least raise grows with the rounds, which ends long contests at some cost in the product. */
static Status run_round(Auction *auction, int32_t round) {
    const Layout *rows = &auction->matrix->rows;
    const int64_t pause = larger(auction->work_left - csr_nonzeros(&auction->matrix->local) - 1024, 0);
    while (auction->bidder_count > 0 && auction->work_left > pause) {
        const int32_t row = auction->bidders[auction->next_bidder];
        auction->next_bidder = (auction->next_bidder + 1) % rows->count;
        auction->bidder_count--;
        make_bid(auction, row, fmin(0.05 * (1 + round), 1));
    }
    TRY(settle(auction));
    for (int32_t row = 0; row < rows->count; row++)
        if (auction->column_of[row] >= 0 && auction->bids[auction->column_of[row]].row != rows->first + row)
            add_bidder(auction, row);
    return LAMINA_OK;
}

/* The k-th column without a row gets the k-th row without a column. */
static Status hand_out_spares(Auction *auction, Layout *spares, Transfer *transfer, int64_t *row_of) {
    Engine *engine = auction->engine;
    const Layout *rows = &auction->matrix->rows;
    int64_t *spare = NEW_HOST_ARRAY(engine, spare, rows->count), *taken = NEW_HOST_ARRAY(engine, taken, rows->count);
    TRY(engine_agree(engine));
    int32_t spare_count = 0, wanted = 0;
    for (int32_t i = 0; i < rows->count; i++) {
        spare[spare_count] = rows->first + i;
        spare_count += auction->column_of[i] < 0;
        wanted += auction->bids[i].row == NONE;
    }
    TRY(layout_create(engine->job, spare_count, spares));
    TRY(transfer_create_range(engine->job, spares, job_sum_before(engine->job, wanted), wanted, transfer));
    TRY(transfer_items(engine, transfer, spare, taken, sizeof *taken));
    for (int32_t i = 0; i < rows->count; i++)
        row_of[i] = auction->bids[i].row != NONE ? auction->bids[i].row : *taken++;
    return LAMINA_OK;
}

static Status run(Auction *auction) {
    Engine *engine = auction->engine;
    const Csr *csr = &auction->matrix->local;
    NEW_HOST_ARRAY(engine, auction->weight, csr_nonzeros(csr));
    NEW_HOST_ARRAY(engine, auction->bids, csr->columns);
    NEW_HOST_ARRAY(engine, auction->shared, auction->plan->sends);
    NEW_HOST_ARRAY(engine, auction->column_of, csr->rows);
    NEW_HOST_ARRAY(engine, auction->bidders, csr->rows);
    TRY(engine_agree(engine));
    auction->work_left = MOST_PASSES * (job_max(engine->job, csr_nonzeros(csr)) + 1024);
    weigh(auction);
    TRY(settle(auction));
    keep_diagonal(auction);
    TRY(settle(auction));
    for (int32_t round = 0;
         round < MOST_ROUNDS && job_max(engine->job, auction->bidder_count > 0 && auction->work_left > 0) != 0; round++)
        TRY(run_round(auction, round));
    return LAMINA_OK;
}

Status auction_match(const HostOperator *host, int64_t *row_of) {
    Engine engine;
    engine_open_host(&engine, host->job);
    Auction auction = {.engine = &engine, .matrix = host->matrix, .plan = &host->plan};
    Layout spares = {0};
    Transfer transfer = {0};
    Status status = run(&auction);
    if (status == LAMINA_OK)
        status = hand_out_spares(&auction, &spares, &transfer, row_of);
    transfer_destroy(&transfer);
    layout_destroy(&spares);
    engine_close(&engine);
    return status;
}
