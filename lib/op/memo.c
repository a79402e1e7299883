#include "op/memo.h"

#include <stdlib.h>
#include <string.h>

struct Memo {
    Memo *next;
    char key[KEY_SIZE];
    OpSpec spec;
    bool is_claimed;
    void (*destroy)(void *state);
    max_align_t state[];
};

static bool suits(const Memo *memo, const LinOpRequest *request) {
    return !memo->is_claimed && strcmp(memo->key, request->key) == 0 && spec_equal(&memo->spec, &request->spec);
}

void *memo_claim(const LinOp *op, size_t state_size, void (*destroy)(void *state)) {
    const LinOpRequest *request = &op->request;
    if (request->context->memos == NULL)
        return NULL;
    Memo **place = &request->context->memos->first;
    while (*place != NULL && !suits(*place, request))
        place = &(*place)->next;
    if (*place == NULL && (*place = calloc(1, sizeof(Memo) + state_size)) == NULL)
        return NULL;
    Memo *memo = *place;
    memcpy(memo->key, request->key, sizeof memo->key);
    memo->spec = request->spec;
    memo->is_claimed = true;
    memo->destroy = destroy;
    return memo->state;
}

void memos_unclaim(Memos *memos) {
    for (Memo *memo = memos->first; memo != NULL; memo = memo->next)
        memo->is_claimed = false;
}

void memos_clear(Memos *memos) {
    while (memos->first != NULL) {
        Memo *memo = memos->first;
        memos->first = memo->next;
        memo->destroy(memo->state);
        free(memo);
    }
}
