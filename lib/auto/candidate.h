/* A solver that `auto` may try. */
#ifndef LAMINA_AUTO_CANDIDATE_H
#define LAMINA_AUTO_CANDIDATE_H

#include "config/spec.h"

#include <stdint.h>

/* A candidate may give way to a stronger one because that is cheaper. A last resort runs only when all else has failed.
 */
typedef enum Strength {
    STRENGTH_CHEAP,
    STRENGTH_MULTIGRID,
    STRENGTH_HEAVY_MULTIGRID,
    STRENGTH_CHOLESKY,
    STRENGTH_LU,
    STRENGTH_WIDE_LU,
    STRENGTH_GATHERED_LU,
    STRENGTH_DIRECT,
    STRENGTH_LAST_RESORT
} Strength;

typedef enum CandidateState {
    CANDIDATE_UNTRIED,
    CANDIDATE_SET_ASIDE,
    CANDIDATE_RESUMED,
    CANDIDATE_SPENT
} CandidateState;

typedef struct Candidate {
    OpSpec spec;
    Strength strength;
    CandidateState state;
    double forecast; /* the work that finishing would take, where a run has shown it */
} Candidate;

enum { MAX_CANDIDATES = 14 };

typedef struct Candidates {
    Candidate items[MAX_CANDIDATES];
    int32_t count;
    int32_t nrhs;
    const char *why; /* of the first */
} Candidates;

#define FOR_EACH_CANDIDATE(item, candidates)                                                                           \
    for (__typeof__((candidates)->items[0]) *(item) = (candidates)->items;                                             \
         (item) < (candidates)->items + (candidates)->count; (item)++)

#endif
