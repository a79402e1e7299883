/* The interface of a module that factorises, which exports `lamina_factoriser`. The library scales and orders the
 * matrix.
 *
 * A step leaves its message in the session's `error`, and the library then agrees on it. All but `open` are collective
 * over the session's ranks, of which only the first has the order and the vectors, and the matrix unless that is
 * distributed. */
#ifndef LAMINA_DIRECT_FACTORISER_H
#define LAMINA_DIRECT_FACTORISER_H

#include "graph/dissection.h"

#include "backend.h"

enum { FACTORISER_VERSION = 3, LARGEST_DENSE_FRONT = 5000 };

/* Every form but the first has only its lower triangle. A real matrix is never called Hermitian. */
typedef enum FactorForm { FORM_GENERAL, FORM_SYMMETRIC, FORM_HERMITIAN, FORM_DEFINITE } FactorForm;

typedef struct FactorMatrix {
    FactorForm form;
    bool is_complex;
    bool is_single;
    bool is_raw;       /* for MUMPS to match, scale and order by itself, from values that are there for the analysis */
    int32_t rows;      /* of the whole; 0 on all ranks but the first */
    int32_t held_rows; /* in these arrays */
    int32_t *row_number; /* of each of those where the matrix is distributed, which only MUMPS takes; else NULL */
    int64_t *row_begin;
    int32_t *column; /* ascending in each row */
    void *value;     /* of at most about 1, unless raw */
    const EliminationOrder *order;
} FactorMatrix;

static inline size_t factor_number_bytes(const FactorMatrix *matrix) {
    return (matrix->is_single ? sizeof(float) : sizeof(double)) * (matrix->is_complex ? 2 : 1);
}

/* Where a session works. */
typedef struct FactorPlace {
    Error *error;
    MPI_Comm comm;
    int threads;
    void *(*allocate)(Error *error, int64_t count, size_t element_size); /* memory_allocate() */
    const Backend *backend;                                              /* this and the rest for a GPU */
    BackendContext *context;
    int64_t device_bytes; /* that it may take */
} FactorPlace;

/* What this rank holds. */
typedef struct FactorMemory {
    int64_t host_bytes;
    int64_t device_bytes;
    int64_t nonzeros; /* of the factors */
    bool is_hybrid;   /* they lie on the host, and pass through the device */
} FactorMemory;

/* Rounding leaves a true zero near 1e-13. */
#define SMALL_PIVOT 2e-12

/* The pivots that count as null, and are dropped: those that may be a rounded zero, or only those that are zero. */
typedef enum NullPivots { NULL_PIVOTS_SMALL, NULL_PIVOTS_ZERO } NullPivots;

typedef struct PivotRequest {
    NullPivots dropped;
    bool takes_any_pivot;  /* which is quicker, for factors that will be tested */
    int32_t spare_percent; /* work space beyond what would do if no pivot were delayed */
} PivotRequest;

typedef struct FactorOutcome {
    bool is_cramped;    /* it needs more work space; there are no factors */
    bool is_indefinite; /* in spite of its form; likewise */
    int64_t null_pivots;
    int64_t nonzeros; /* on this rank */
} FactorOutcome;

typedef struct FactorSession FactorSession;

typedef struct Factoriser {
    int32_t version;
    /* From any thread. The caller closes `*session` unless it is NULL, also after a failure. */
    Status (*open)(const FactorPlace *place, FactorSession **session);
    void (*close)(FactorSession *session);
    /* The symbolic factorisation, in place of any earlier one. The caller keeps the matrix's arrays until the next. */
    Status (*analyse)(FactorSession *session, const FactorPlace *place, const FactorMatrix *matrix,
                      FactorMemory *memory);
    /* With the values that those arrays have now. */
    Status (*factorise)(FactorSession *session, const PivotRequest *request, FactorOutcome *outcome);
    /* Turns r into d, in the matrix's kind of number. */
    Status (*solve)(FactorSession *session, void *vector);
    /* Optional: the same for vectors that follow one another, in one pass over the factors. */
    Status (*solve_several)(FactorSession *session, void *vectors, int32_t count);
} Factoriser;

#endif
