/* A symmetric matrix packed in patches, which take the place of the slices of tile_format.h.
 *
 * A patch is about a thousand nodes that lie together in the mesh, in any numbering. A group of threads keeps their
 * part of y in local memory, beside their x and that of the nodes around them. A block whose mirror image lies in the
 * same patch is stored once, and adds to both rows.
 *
 * The rows are one run of blocks, each row beginning with its diagonal. That run is cut into equal parts for the lanes,
 * of which a GPU has PATCH_LANES and a CPU one. All lanes take a step together, and no two add to the same node in one
 * step; a lane waits on a block of zeros. So the sums need no atomics, and have a fixed order. The payload holds
 *
 *     values      steps x lanes x FORM_PLANES reals or floats: a lane's own in turn, in twos, the lanes side by side
 *     indices     steps x lanes x uint16, likewise
 *     first rows  lanes x uint16, on a GPU: the node in whose row the lane begins, or NO_PATCH_ROW
 *     nodes       int32: the first column of each, ascending, the patch's own and then those around it */
#ifndef LAMINA_PORTABLE_PATCH_FORMAT_H
#define LAMINA_PORTABLE_PATCH_FORMAT_H

enum {
    PATCH_LANES = 256,
    PATCH_SLOT_UNIT = 32, /* divides a patch's steps x lanes; the steps are even */
    NO_PATCH_ROW = 0xffff,
    MOST_PATCH_NODES = 1024,     /* of its own */
    MOST_PATCH_BYTES = 110 << 10 /* of local memory */
};

/* An index is a node's place in the patch's list, and these. */
enum {
    PATCH_MIRRORED = 1 << 14, /* the block's mirror image times the row's x is added to that node */
    PATCH_STARTS = 1 << 15,   /* the lane's sum so far is added to its row, and that node's row begins */
    PATCH_CLOSES = PATCH_STARTS | PATCH_MIRRORED, /* likewise, and none begins. Without it the last sums are added
                                                   * in one step, so it ends each lane that lies within one row. */
    PATCH_NODE_BITS = PATCH_MIRRORED - 1
};

/* Of a SliceHeader whose rows are ROWS_PATCH. */
#define PATCH_SLOTS(header) ((header).first_row)
#define PATCH_NODES(header) ((header).base)
#define PATCH_OWN_NODES(header) ((int32_t)(header).length)

/* Where the mirror image finds value k of its row i. A complex matrix is taken as symmetric, not as Hermitian. */
#define MIRROR_PLANE(form, i, k) ((form) == FORM_COMPLEX ? FORM_PLANE(form, i, k) : FORM_PLANE(form, k, i))

#endif
