/* What operators leave for those that are made in their place from new values, such as multigrid's prolongators. It
 * outlasts the whole tree, so it serves the parts of any composite. Everything is local. */
#ifndef LAMINA_OP_MEMO_H
#define LAMINA_OP_MEMO_H

#include "op/linop.h"

typedef struct Memo Memo;

struct Memos {
    Memo *first;
};

/* The state of the first operator with this one's place and spec that no other has claimed, or a zeroed one. NULL where
 * the context keeps no memos, or memory has run out. `destroy` frees what a state points to. */
void *memo_claim(const LinOp *op, size_t state_size, void (*destroy)(void *state));

/* Before the operators are made again. */
void memos_unclaim(Memos *memos);

/* No operator may use its state afterwards. */
void memos_clear(Memos *memos);

#endif
