! The C functions behind the module `lamina`, and strings to and from them.
module lamina_c
   use, intrinsic :: iso_c_binding
   implicit none

   integer, parameter :: message_size = 2048
   integer(c_int), parameter :: role_solution = 1, role_nodal = 2

   ! Each has a body of its own: gfortran 12 can lose `value` in a procedure declared from an abstract interface.
   interface
      subroutine c_free(object) bind(c, name="free")
         import
         type(c_ptr), value :: object
      end subroutine

      subroutine c_config_destroy(object) bind(c, name="lamina_config_destroy")
         import
         type(c_ptr), value :: object
      end subroutine

      subroutine c_context_destroy(object) bind(c, name="lamina_context_destroy")
         import
         type(c_ptr), value :: object
      end subroutine

      subroutine c_matrix_destroy(object) bind(c, name="lamina_matrix_destroy")
         import
         type(c_ptr), value :: object
      end subroutine

      subroutine c_solver_destroy(object) bind(c, name="lamina_solver_destroy")
         import
         type(c_ptr), value :: object
      end subroutine

      subroutine c_vector_destroy(object) bind(c, name="lamina_vector_destroy")
         import
         type(c_ptr), value :: object
      end subroutine

      integer(c_int) function c_matrix_create_csr(context, own_rows, unknowns, count, rows, row_size, columns, &
         column_size, values, is_complex, base, matrix) bind(c, name="lamina_matrix_create_csr")
         import
         type(c_ptr), value :: context, rows, columns, values
         integer(c_int64_t), value :: own_rows, unknowns, count
         integer(c_size_t), value :: row_size, column_size
         logical(c_bool), value :: is_complex
         integer(c_int32_t), value :: base
         type(c_ptr), intent(out) :: matrix
      end function

      integer(c_int) function c_matrix_create_triplets(context, own_rows, unknowns, count, rows, row_size, columns, &
         column_size, values, is_complex, base, matrix) bind(c, name="lamina_matrix_create_triplets")
         import
         type(c_ptr), value :: context, rows, columns, values
         integer(c_int64_t), value :: own_rows, unknowns, count
         integer(c_size_t), value :: row_size, column_size
         logical(c_bool), value :: is_complex
         integer(c_int32_t), value :: base
         type(c_ptr), intent(out) :: matrix
      end function

      integer(c_int) function c_matrix_set_coordinates(matrix, vector) bind(c, name="lamina_matrix_set_coordinates")
         import
         type(c_ptr), value :: matrix, vector
      end function

      integer(c_int) function c_matrix_set_fields(matrix, vector) bind(c, name="lamina_matrix_set_fields")
         import
         type(c_ptr), value :: matrix, vector
      end function

      integer(c_int) function c_matrix_set_near_nullspace(matrix, vector) &
         bind(c, name="lamina_matrix_set_near_nullspace")
         import
         type(c_ptr), value :: matrix, vector
      end function

      integer(c_int) function c_matrix_set_values(matrix, values) bind(c, name="lamina_matrix_set_values")
         import
         type(c_ptr), value :: matrix, values
      end function

      integer(c_int) function c_matrix_set_gradient(matrix, gradient, coordinates) bind(c, name="lamina_matrix_set_gradient")
         import
         type(c_ptr), value :: matrix, gradient, coordinates
      end function

      integer(c_int) function c_multiply(solver, x, y) bind(c, name="lamina_multiply")
         import
         type(c_ptr), value :: solver, x, y
      end function

      integer(c_int) function c_solver_set_device_values(solver, values, stream) &
         bind(c, name="lamina_solver_set_device_values")
         import
         type(c_ptr), value :: solver, values, stream
      end function

      integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
         import
         type(c_ptr), value :: text
      end function

      integer(c_int) function c_context_create(comm, log, user, context) bind(c, name="lamina_context_create_fortran")
         import
         integer(c_int), value :: comm
         type(c_funptr), value :: log
         type(c_ptr), value :: user
         type(c_ptr), intent(out) :: context
      end function

      type(c_ptr) function c_context_message(context) bind(c, name="lamina_context_message")
         import
         type(c_ptr), value :: context
      end function

      integer(c_int) function c_context_agree(context, status, message) bind(c, name="lamina_context_agree")
         import
         type(c_ptr), value :: context
         integer(c_int), value :: status
         character(kind=c_char), intent(in) :: message(*)
      end function

      type(c_ptr) function c_config_create() bind(c, name="lamina_config_create")
         import
      end function

      integer(c_int) function c_config_set(config, key, text, error) bind(c, name="lamina_config_set")
         import
         type(c_ptr), value :: config
         character(kind=c_char), intent(in) :: key(*), text(*)
         character(kind=c_char), intent(inout) :: error(*)
      end function

      integer(c_int) function c_config_read_environment(config, error) bind(c, name="lamina_config_read_environment")
         import
         type(c_ptr), value :: config
         character(kind=c_char), intent(inout) :: error(*)
      end function

      integer(c_int) function c_matrix_set_block_size(matrix, block_size) bind(c, name="lamina_matrix_set_block_size")
         import
         type(c_ptr), value :: matrix
         integer(c_int32_t), value :: block_size
      end function

      integer(c_int) function c_vector_create_from(matrix, role, values, rows, columns, is_complex, vector) &
         bind(c, name="lamina_vector_create_from")
         import
         type(c_ptr), value :: matrix
         integer(c_int), value :: role
         real(c_double), intent(in) :: values(*)
         integer(c_int64_t), value :: rows
         integer(c_int32_t), value :: columns
         logical(c_bool), value :: is_complex
         type(c_ptr), intent(out) :: vector
      end function

      integer(c_int) function c_solver_create(matrix, config, solver) bind(c, name="lamina_solver_create")
         import
         type(c_ptr), value :: matrix, config
         type(c_ptr), intent(out) :: solver
      end function

      integer(c_int) function c_solver_create_matrix_free(context, rows, apply, user, config, solver) &
         bind(c, name="lamina_solver_create_matrix_free")
         import
         type(c_ptr), value :: context, user, config
         integer(c_int64_t), value :: rows
         type(c_funptr), value :: apply
         type(c_ptr), intent(out) :: solver
      end function

      integer(c_int) function c_solver_set_operator(solver, apply, user) bind(c, name="lamina_solver_set_operator")
         import
         type(c_ptr), value :: solver, user
         type(c_funptr), value :: apply
      end function

      integer(c_int) function c_precondition(solver, r, z) bind(c, name="lamina_precondition")
         import
         type(c_ptr), value :: solver, r, z
      end function

      integer(c_int) function c_solver_set_tolerances(solver, rtol, atol, max_iterations) &
         bind(c, name="lamina_solver_set_tolerances")
         import
         type(c_ptr), value :: solver
         real(c_double), value :: rtol, atol
         integer(c_int64_t), value :: max_iterations
      end function

      integer(c_int) function c_solve_arrays(solver, b, b_rows, x, x_rows, columns, is_complex) &
         bind(c, name="lamina_solve_arrays")
         import
         type(c_ptr), value :: solver, b, x
         integer(c_int64_t), value :: b_rows, x_rows
         integer(c_int32_t), value :: columns
         logical(c_bool), value :: is_complex
      end function

      integer(c_int) function c_solve_device(solver, b, x, stream, outcome) bind(c, name="lamina_solve_device")
         import
         type(c_ptr), value :: solver, b, x, stream, outcome
      end function

      type(c_ptr) function c_solver_device(solver, ordinal) bind(c, name="lamina_solver_device")
         import
         type(c_ptr), value :: solver
         integer(c_int32_t), intent(out) :: ordinal
      end function

      integer(c_int) function c_solver_report(solver, json) bind(c, name="lamina_solver_report")
         import
         type(c_ptr), value :: solver
         type(c_ptr), intent(out) :: json
      end function

      real(c_double) function c_solver_number(solver, key) bind(c, name="lamina_solver_number")
         import
         type(c_ptr), value :: solver
         character(kind=c_char), intent(in) :: key(*)
      end function

      logical(c_bool) function c_solver_text(solver, key, text, bytes) bind(c, name="lamina_solver_text")
         import
         type(c_ptr), value :: solver
         character(kind=c_char), intent(in) :: key(*)
         character(kind=c_char), intent(out) :: text(*)
         integer(c_size_t), value :: bytes
      end function
   end interface

contains

   pure function to_c(text)
      character(*), intent(in) :: text
      character(len_trim(text) + 1, c_char) :: to_c
      to_c = trim(text)//c_null_char
   end function

   ! Empty for a null pointer.
   function from_c(address) result(text)
      type(c_ptr), intent(in) :: address
      character(:), allocatable :: text
      character(kind=c_char), pointer :: letters(:)
      text = ""
      if (.not. c_associated(address)) return
      call c_f_pointer(address, letters, [c_strlen(address)])
      text = transfer(letters, repeat(" ", size(letters)))
   end function

   pure function before_null(buffer) result(text)
      character(*, c_char), intent(in) :: buffer
      character(index(buffer, c_null_char) - 1) :: text
      text = buffer
   end function
end module
