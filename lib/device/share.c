#include "device/share.h"

#include "base/random.h"

DeviceId share_identify(BackendKind kind, const DeviceProperties *properties) {
    return (DeviceId){random_of_text(properties->identity), properties->part, kind};
}

int32_t share_load(const Claim *claims, int32_t ranks, DeviceId identity, bool only_starting) {
    int32_t load = 0;
    for (const Claim *claim = claims; claim < claims + ranks; claim++)
        load += claim->choice != UNDECIDED && share_is_same(claim->candidates[claim->choice].identity, identity) &&
                (claim->starting || !only_starting);
    return load;
}

static void take_best(Claim *claims, int32_t ranks, Claim *claim) {
    int32_t best = UNDECIDED;
    double best_share = -1;
    for (int32_t i = 0; i < claim->count; i++) {
        const DeviceOffer *candidate = &claim->candidates[i];
        const double share = candidate->merit / (1 + share_load(claims, ranks, candidate->identity, false));
        if (share > best_share) {
            best = i;
            best_share = share;
        }
    }
    claim->choice = best;
}

/* Each undecided rank in turn takes its first device that has at most `load` ranks. */
static void take_round(Claim *claims, int32_t ranks, int32_t load, bool only_near) {
    for (Claim *claim = claims; claim < claims + ranks; claim++)
        for (int32_t i = 0; i < claim->count && claim->choice == UNDECIDED; i++)
            if ((claim->candidates[i].near || !only_near) &&
                share_load(claims, ranks, claim->candidates[i].identity, false) <= load)
                claim->choice = i;
}

void share_devices(Claim *claims, int32_t ranks) {
    for (Claim *claim = claims; claim < claims + ranks; claim++)
        if (claim->by_merit && claim->choice == UNDECIDED)
            take_best(claims, ranks, claim);
    for (int32_t load = 0; load < ranks; load++) {
        take_round(claims, ranks, load, true);
        take_round(claims, ranks, load, false);
    }
}
