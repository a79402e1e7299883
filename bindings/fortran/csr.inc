! The body of lamina_matrix_create for each type of its three arrays.
type(lamina_context), intent(in) :: context
intent(in) :: offsets, columns, values
target :: offsets(:), columns(:), values(:)
contiguous :: offsets, columns, values
type(lamina_matrix), intent(out) :: matrix
integer, intent(in), optional :: unknowns, base
status = create_csr(context, int(offsets(max(size(offsets), 1):), int64), view_of(offsets), view_of(columns), &
                    view_of(values), matrix, unknowns, base)
