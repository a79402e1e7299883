#include "io/read/labels.h"

#include "base/integer.h"
#include "base/memory.h"
#include "io/read/relist.h"
#include "io/text/values.h"

#include <limits.h>

enum { DOF_LIMIT = 256, RECENT_LABELS = 65521 };

Status label_read(Place place, const Slice *word, int64_t *label) {
    int64_t node = 0, dof = 0;
    if (!word_to_whole(word[0], &node) || node < INT32_MIN || node > INT32_MAX)
        return FAIL_AT(place, "the node %s is not an integer of 32 bits; check the program that wrote it",
                       slice_quote(word[0]).text);
    if (!word_to_whole(word[1], &dof) || dof < 1 || dof >= DOF_LIMIT)
        return FAIL_AT(place, "the degree of freedom %s is outside 1 to %d; check the program that wrote it",
                       slice_quote(word[1]).text, DOF_LIMIT - 1);
    *label = (node - INT32_MIN) * DOF_LIMIT + dof;
    return LAMINA_OK;
}

int64_t labels_find(const Labels *labels, int64_t label) {
    const int64_t *found = bsearch(&label, labels->label, (size_t)labels->count, sizeof label, compare_integers);
    return found != NULL ? found - labels->label : -1;
}

static void sort_distinct(Labels *labels) {
    if (labels->count == 0)
        return;
    qsort(labels->label, (size_t)labels->count, sizeof *labels->label, compare_integers);
    int64_t kept = 1;
    for (int64_t k = 1; k < labels->count; k++)
        if (labels->label[k] != labels->label[kept - 1])
            labels->label[kept++] = labels->label[k];
    labels->count = kept;
}

/* A label recurs within a few lines, so a table of the recent ones keeps most repeats out of the sort. */
static Status collect(Error *error, const Listing *listing, int64_t *recent, Labels *own) {
    int64_t room = 0;
    for (int list = 0; list < listing->set.lists; list++) {
        ListCursor cursor = {.listing = listing, .list = list};
        Entry entry;
        for (double imaginary = 0; cursor_next(&cursor, &entry, &imaginary);) {
            for (int side = 0; side < 2; side++) {
                const int64_t label = side == 0 ? entry.row : entry.column;
                if (recent[label % RECENT_LABELS] == label)
                    continue;
                int64_t *longer = memory_make_room(error, own->label, own->count, &room, sizeof label);
                if (longer == NULL)
                    return LAMINA_UNAVAILABLE;
                own->label = longer;
                own->label[own->count++] = recent[label % RECENT_LABELS] = label;
            }
        }
    }
    sort_distinct(own);
    return LAMINA_OK;
}

/* `counts` has two elements for each rank. */
static Status gather(Job *job, const char *path, const Labels *own, int *counts, Labels *all) {
    all->count = job_sum(job, own->count);
    if (all->count > INT_MAX)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s: the ranks' unknowns are past the limit of 2^31 together; write it with FORMAT=COORDINATE",
                    path);
    TRY(job_agree(job, ALLOCATE(&job->error, all->label, all->count)));
    int *firsts = counts + job->ranks;
    MPI_Allgather(&(int){(int)own->count}, 1, MPI_INT, counts, 1, MPI_INT, job->comm);
    for (int rank = 0; rank < job->ranks; rank++)
        firsts[rank] = rank > 0 ? firsts[rank - 1] + counts[rank - 1] : 0;
    MPI_Allgatherv(own->label, (int)own->count, MPI_INT64_T, all->label, counts, firsts, MPI_INT64_T, job->comm);
    sort_distinct(all);
    return LAMINA_OK;
}

static bool renumber(const void *labels, Entry *entry) {
    *entry = (Entry){labels_find(labels, entry->row), labels_find(labels, entry->column), entry->value};
    return true;
}

Status labels_number(Job *job, Listing *listing, Labels *labels) {
    Labels own = {0};
    int64_t *recent = NULL;
    int *counts = NULL;
    Status status = ALLOCATE_ZEROED(&job->error, recent, RECENT_LABELS);
    if (status == LAMINA_OK)
        status = ALLOCATE(&job->error, counts, 2 * (int64_t)job->ranks);
    status = job_agree(job, status == LAMINA_OK ? collect(&job->error, listing, recent, &own) : status);
    if (status == LAMINA_OK)
        status = gather(job, listing->path, &own, counts, labels);
    free(own.label);
    free(recent);
    free(counts);
    TRY(status);
    Shape shape = listing->shape;
    shape.rows = shape.columns = labels->count;
    return relist(job, listing, shape, (EntryMap){renumber, labels});
}
