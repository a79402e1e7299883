/* What the host and the set-up kernels agree on: the list of kernels and their launch. Pointers in arguments are
 * addresses on the device that runs them. */
#ifndef LAMINA_SETUP_TABLE_H
#define LAMINA_SETUP_TABLE_H

#include "setup/arguments/algebra.h"
#include "setup/arguments/checking.h"
#include "setup/arguments/clusters.h"
#include "setup/arguments/constraints.h"
#include "setup/arguments/coupled.h"
#include "setup/arguments/edges.h"
#include "setup/arguments/examination.h"
#include "setup/arguments/factors.h"
#include "setup/arguments/graph.h"
#include "setup/arguments/multigrid.h"
#include "setup/arguments/nodes.h"
#include "setup/arguments/patches.h"
#include "setup/arguments/refill.h"
#include "setup/arguments/stars.h"
#include "setup/arguments/tiling.h"

/* X(function, type of its arguments) */
#define SETUP_TABLE(X)                                                                                                 \
    X(clear_words, Words)                                                                                              \
    X(gather_words, Words)                                                                                             \
    X(store_reals, Reals)                                                                                              \
    X(sum_chunks, Scan)                                                                                                \
    X(scan_chunks, Scan)                                                                                               \
    X(mark_boundary_rows, RowChoice)                                                                                   \
    X(list_marked_rows, RowChoice)                                                                                     \
    X(invert_list, RowChoice)                                                                                          \
    X(expand_complex_row, ComplexExpansion)                                                                            \
    X(select_rows, RowChoice)                                                                                          \
    X(examine_rows, Examination)                                                                                       \
    X(merge_summaries, Examination)                                                                                    \
    X(count_steps, ContrastSearch)                                                                                     \
    X(find_stiff_groups, ContrastSearch)                                                                               \
    X(find_contrast, ContrastSearch)                                                                                   \
    X(check_row, Checking)                                                                                             \
    X(solve_fixed_row, Checking)                                                                                       \
    X(take_fixed_row, Checking)                                                                                        \
    X(measure_vector, Measuring)                                                                                       \
    X(load_residual, Conveying)                                                                                        \
    X(add_correction, Conveying)                                                                                       \
    X(tag_nonzero, Tagging)                                                                                            \
    X(condition_tags, Tagging)                                                                                         \
    X(collect_tags, Refilling)                                                                                         \
    X(refill_slice, Refilling)                                                                                         \
    X(refill_value, Refilling)                                                                                         \
    X(place_values, Placing)                                                                                           \
    X(unpack_rows, Unpacking)                                                                                          \
    X(narrow_slice, Narrowing)                                                                                         \
    X(merge_nodes, NodeMerge)                                                                                          \
    X(settle_row, Permuting)                                                                                           \
    X(measure_permuted_row, Permuting)                                                                                 \
    X(fill_permuted_row, Permuting)                                                                                    \
    X(fill_padding_row, Permuting)                                                                                     \
    X(sum_couplings, Scaling)                                                                                          \
    X(improve_divisor, Scaling)                                                                                        \
    X(divide_values, Scaling)                                                                                          \
    X(hash_pattern, NodeSearch)                                                                                        \
    X(find_twins, NodeSearch)                                                                                          \
    X(sketch_pattern, NodeSearch)                                                                                      \
    X(follow_nearest, NodeSearch)                                                                                      \
    X(find_alike, NodeSearch)                                                                                          \
    X(count_member, Grouping)                                                                                          \
    X(deal_member, Grouping)                                                                                           \
    X(order_members, Grouping)                                                                                         \
    X(weigh_group, Grouping)                                                                                           \
    X(place_members, Grouping)                                                                                         \
    X(forget_components, Grouping)                                                                                     \
    X(take_votes, Grouping)                                                                                            \
    X(vote_components, Grouping)                                                                                       \
    X(propose_orientations, Orienting)                                                                                 \
    X(balance_orientations, Orienting)                                                                                 \
    X(accept_orientations, Orienting)                                                                                  \
    X(hash_neighbourhood, VertexGroups)                                                                                \
    X(propose_first_twin, VertexGroups)                                                                                \
    X(accept_twin, VertexGroups)                                                                                       \
    X(start_matching, VertexGroups)                                                                                    \
    X(propose_mate, VertexGroups)                                                                                      \
    X(accept_mate, VertexGroups)                                                                                       \
    X(join_a_pair, VertexGroups)                                                                                       \
    X(mark_leaders, Contraction)                                                                                       \
    X(enter_group, Contraction)                                                                                        \
    X(count_members, Contraction)                                                                                      \
    X(list_member, Contraction)                                                                                        \
    X(measure_group, Contraction)                                                                                      \
    X(merge_edges, Contraction)                                                                                        \
    X(find_roles, RowRoles)                                                                                            \
    X(mark_constrained_rows, RowRoles)                                                                                 \
    X(amend_row, Amending)                                                                                             \
    X(clear_couplings, Clearing)                                                                                       \
    X(mark_hubs, Isolating)                                                                                            \
    X(isolate_hubs, Isolating)                                                                                         \
    X(invert_diagonal, Diagonal)                                                                                       \
    X(carry_magnitudes, Magnitudes)                                                                                    \
    X(lanczos_start, Lanczos)                                                                                          \
    X(lanczos_multiply, Lanczos)                                                                                       \
    X(lanczos_subtract, Lanczos)                                                                                       \
    X(relax_rows, Relaxing)                                                                                            \
    X(weigh_rows, Relaxing)                                                                                            \
    X(multiply_chunks, Dotting)                                                                                        \
    X(find_free_components, Rotations)                                                                                 \
    X(place_modes, Rotations)                                                                                          \
    X(test_rotations, Rotations)                                                                                       \
    X(form_conformal, Rotations)                                                                                       \
    X(measure_gradient, Rotations)                                                                                     \
    X(find_heaviest, Coarsening)                                                                                       \
    X(find_links, Coarsening)                                                                                          \
    X(spread_keys, Coarsening)                                                                                         \
    X(decide_roots, Coarsening)                                                                                        \
    X(mark_roots, Coarsening)                                                                                          \
    X(number_roots, Coarsening)                                                                                        \
    X(join_aggregates, Coarsening)                                                                                     \
    X(localize_aggregates, AggregateNumbers)                                                                           \
    X(place_near_nullspace, Prolongation)                                                                              \
    X(factor_gram, Prolongation)                                                                                       \
    X(finish_prolongator, Prolongation)                                                                                \
    X(choose_colour, Colouring)                                                                                        \
    X(count_clashes, Colouring)                                                                                        \
    X(fold_colour, Colouring)                                                                                          \
    X(mark_colour, Colouring)                                                                                          \
    X(place_colour, Colouring)                                                                                         \
    X(place_unknown, Colouring)                                                                                        \
    X(factor_colour, Factoring)                                                                                        \
    X(extract_factors, Factoring)                                                                                      \
    X(extract_pivots, Factoring)                                                                                       \
    X(mark_constraints, SchurRows)                                                                                     \
    X(find_first_constraint, SchurRows)                                                                                \
    X(assign_fixed_rows, SchurRows)                                                                                    \
    X(weigh_primal_row, SchurRows)                                                                                     \
    X(average_reaction, SchurRows)                                                                                     \
    X(weigh_by_reaction, SchurRows)                                                                                    \
    X(extend_constraints, SchurRows)                                                                                   \
    X(join_constraint, SchurRows)                                                                                      \
    X(sum_weights, SchurRows)                                                                                          \
    X(count_diagonals, SchurRows)                                                                                      \
    X(survey_schur, SchurRows)                                                                                         \
    X(place_schur_diagonal, SchurRows)                                                                                 \
    X(reweigh_schur_diagonal, SchurRows)                                                                               \
    X(decouple_cell, Decoupling)                                                                                       \
    X(rename_columns, Renaming)                                                                                        \
    X(count_terms, SparseProduct)                                                                                      \
    X(count_product, SparseProduct)                                                                                    \
    X(fill_product, SparseProduct)                                                                                     \
    X(fill_block_product, SparseProduct)                                                                               \
    X(count_columns, Transposition)                                                                                    \
    X(deal_entries, Transposition)                                                                                     \
    X(fill_transpose, Transposition)                                                                                   \
    X(fill_gradient, Incidence)                                                                                        \
    X(interleave_axes, EdgeWeighing)                                                                                   \
    X(change_edge_units, EdgeWeighing)                                                                                 \
    X(interpolate_component, EdgeWeighing)                                                                             \
    X(weigh_by_edges, EdgeWeighing)                                                                                    \
    X(measure_noise, Regularising)                                                                                     \
    X(regularise_diagonal, Regularising)                                                                               \
    X(draw_probes, Filtering)                                                                                          \
    X(filter_probes, Filtering)                                                                                        \
    X(find_sides, StarSearch)                                                                                          \
    X(confirm_sides, StarSearch)                                                                                       \
    X(spread_ends, StarSearch)                                                                                         \
    X(complete_stars, StarSearch)                                                                                      \
    X(sign_ends, StarSearch)                                                                                           \
    X(spread_signs, StarSearch)                                                                                        \
    X(turn_stars, StarSearch)                                                                                          \
    X(difference_probes, Differencing)                                                                                 \
    X(spread_dense, Elimination)                                                                                       \
    X(eliminate, Elimination)                                                                                          \
    X(collect_values, ValueSurvey)                                                                                     \
    X(find_wide_value, ValueSurvey)                                                                                    \
    X(sample_nodes, BlockCover)                                                                                        \
    X(count_blocks, BlockCover)                                                                                        \
    X(list_blocks, BlockCover)                                                                                         \
    X(find_longest_row, MirrorSurvey)                                                                                  \
    X(survey_mirrors, MirrorSurvey)                                                                                    \
    X(mark_cell_nodes, CellSearch)                                                                                     \
    X(number_cells, CellSearch)                                                                                        \
    X(grow_cells, CellSearch)                                                                                          \
    X(link_cell, CellSearch)                                                                                           \
    X(fill_places, NodePlaces)                                                                                         \
    X(find_node_leader, NodePlaces)                                                                                    \
    X(claim_root, Frontier)                                                                                            \
    X(claim_neighbours, Frontier)                                                                                      \
    X(queue_children, Frontier)                                                                                        \
    X(mark_changed_labels, Relabelling)                                                                                \
    X(list_changed_labels, Relabelling)                                                                                \
    X(take_changed_label, Relabelling)                                                                                 \
    X(list_contacts, Contacts)                                                                                         \
    X(smooth_outline, Outlining)                                                                                       \
    X(replace_label_by_part, Outlining)                                                                                \
    X(order_group, GroupOrder)                                                                                         \
    X(list_patch, Patching)                                                                                            \
    X(measure_diagonal, Patching)                                                                                      \
    X(assign_roles, Patching)                                                                                          \
    X(count_items, Patching)                                                                                           \
    X(list_items, Patching)                                                                                            \
    X(schedule_patch, Patching)                                                                                        \
    X(count_slots, Patching)                                                                                           \
    X(write_lane, Patching)                                                                                            \
    X(cut_window, Tiling)                                                                                              \
    X(order_window, Tiling)                                                                                            \
    X(cut_ordered_window, Tiling)                                                                                      \
    X(measure_slice, Tiling)                                                                                           \
    X(sample_columns, Tiling)                                                                                          \
    X(write_positions, Tiling)                                                                                         \
    X(write_nodes, Tiling)

#define SETUP_ENUMERATOR(function, Arguments) SETUP_##function,
typedef enum SetupKernelId { SETUP_TABLE(SETUP_ENUMERATOR) SETUP_KERNEL_COUNT } SetupKernelId;

#define SETUP_MEMBER(function, Arguments) Arguments function;
typedef union SetupArguments {
    SETUP_TABLE(SETUP_MEMBER)
} SetupArguments;

/* What the items of a launch add up to. Integers give the same result in any order; the sum wraps. */
typedef struct Tally {
    uint64_t sum;
    uint64_t most;
} Tally;

/* On a GPU a group has this many threads, and its teams' scratch lies in local memory if that has room. */
enum { SETUP_GROUP_SIZE = 128, SETUP_LOCAL_BYTES = 48 << 10 };

typedef struct SetupLaunch {
    SetupKernelId kernel;
    int32_t lanes;           /* of a team: a power of two up to MAX_LANES, or a whole group; 1 on a CPU */
    int32_t teams;           /* on a GPU, whole groups of them */
    bool walks_several_rows; /* each thread does, at once or in turn */
    int64_t items;
    int64_t scratch_bytes; /* of a team: a multiple of 8 */
    char *scratch;         /* for all teams; NULL where it is in local memory */
    Tally *tally;          /* may be NULL */
    SetupArguments arguments;
} SetupLaunch;

#endif
