! The body of lamina_matrix_create_triplets for each type of its three arrays.
type(lamina_context), intent(in) :: context
integer, intent(in) :: own_rows
intent(in) :: rows, columns, values
target :: rows(:), columns(:), values(:)
contiguous :: rows, columns, values
type(lamina_matrix), intent(out) :: matrix
integer, intent(in), optional :: unknowns, base
status = create_triplets(context, own_rows, view_of(rows), view_of(columns), view_of(values), matrix, unknowns, base)
