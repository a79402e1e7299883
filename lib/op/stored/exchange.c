#include "op/stored/exchange.h"

#include "device/reals.h"
#include "op/stored/product.h"

static int64_t index_bytes(const Exchange *exchange) {
    return exchange->plan->sends * (int64_t)sizeof *exchange->plan->send_index;
}

int64_t exchange_bytes(const Device *device, const Exchange *exchange, int32_t nrhs) {
    return allocation_bytes(index_bytes(exchange)) +
           allocation_bytes(nrhs * reals_bytes(device, exchange->plan->sends));
}

Status exchange_allocate(Exchange *exchange, Device *device, int32_t nrhs) {
    TRY(halo_create(device, exchange->plan, nrhs, &exchange->halo));
    return device_allocate_copy(device, exchange->plan->send_index, index_bytes(exchange), &exchange->send_index);
}

void exchange_release(Exchange *exchange) {
    device_release(exchange->halo.device, &exchange->send_index);
    halo_destroy(&exchange->halo);
}

void exchange_start(Exchange *exchange, Buffer x, Buffer ghosts) {
    Halo *halo = &exchange->halo;
    const Buffer outgoing = halo_begin(halo);
    product_gather(halo->device, halo->stream, outgoing, x, exchange->send_index.buffer, exchange->plan->sends,
                   halo->nrhs);
    halo_start(halo, ghosts);
}

void exchange_ghosts(Exchange *exchange, Buffer x, Buffer ghosts) {
    if (!halo_has_neighbours(&exchange->halo))
        return;
    exchange_start(exchange, x, ghosts);
    halo_await(&exchange->halo);
    halo_end(&exchange->halo);
}
