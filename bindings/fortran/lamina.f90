! Lamina for Fortran 2008. The names and the rules are those of <lamina/solve.h>. Arrays bring their own sizes, which are
! checked, indices count from 1, and optional arguments come last.
module lamina
   use, intrinsic :: iso_c_binding
   use, intrinsic :: iso_fortran_env, only: int32, int64
   use mpi_f08, only: MPI_Comm
   use lamina_c
   use lamina_views
   implicit none
   private

   public :: lamina_log_function, lamina_operator_function
   public :: lamina_context_create, lamina_context_destroy, lamina_context_message, lamina_context_agree
   public :: lamina_config_create, lamina_config_destroy, lamina_config_set, lamina_config_read_environment
   public :: lamina_matrix_create, lamina_matrix_create_triplets, lamina_matrix_destroy, lamina_matrix_set_values
   public :: lamina_matrix_set_block_size, lamina_matrix_set_coordinates, lamina_matrix_set_fields
   public :: lamina_matrix_set_gradient, lamina_matrix_set_near_nullspace
   public :: lamina_solver_create, lamina_solver_destroy, lamina_solver_set_tolerances, lamina_solve, lamina_multiply
   public :: lamina_solver_create_matrix_free, lamina_solver_set_operator, lamina_precondition
   public :: lamina_solver_device, lamina_solver_set_device_values, lamina_solve_device
   public :: lamina_solver_number, lamina_solver_text, lamina_solver_report

   integer, parameter, public :: LAMINA_OK = 0, LAMINA_NOT_CONVERGED = 1, LAMINA_BAD_INPUT = 2, LAMINA_UNAVAILABLE = 3
   integer, parameter, public :: LAMINA_LOG_WARNING = 0, LAMINA_LOG_HINT = 1, LAMINA_LOG_INFO = 2, LAMINA_LOG_DETAIL = 3
   real(c_double), parameter, public :: LAMINA_RTOL_AUTO = -2

   abstract interface
      subroutine lamina_log_function(level, line)
         integer, intent(in) :: level
         character(*), intent(in) :: line
      end subroutine

      ! y = A x, and returns 0. A complex entry is two reals.
      integer function lamina_operator_function(x, y)
         import :: c_double
         real(c_double), intent(in) :: x(:)
         real(c_double), intent(out) :: y(:)
      end function
   end interface

   type :: multiplier
      procedure(lamina_operator_function), pointer, nopass :: apply => null()
      integer(int64) :: reals = 0 ! in this rank's x
   end type

   type :: listener
      procedure(lamina_log_function), pointer, nopass :: log => null()
   end type

   type, public :: lamina_context
      private
      type(c_ptr) :: handle = c_null_ptr
      type(listener), pointer :: user => null()
   end type

   type, public :: lamina_config
      private
      type(c_ptr) :: handle = c_null_ptr
   end type

   type, public :: lamina_matrix
      private
      type(c_ptr) :: handle = c_null_ptr
      type(lamina_context) :: context
      integer(int64) :: rows = 0, unknowns = 0, values = 0 ! this rank's
      logical :: is_complex = .false.
   end type

   type, public :: lamina_solver
      private
      type(c_ptr) :: handle = c_null_ptr
      type(lamina_matrix) :: matrix
      type(multiplier), pointer :: user => null()
   end type

   interface lamina_context_create
      module procedure context_of_mpi, context_of_mpi_f08
   end interface
   interface lamina_matrix_create
      module procedure csr_32_32_real, csr_64_32_real, csr_64_64_real
      module procedure csr_32_32_complex, csr_64_32_complex, csr_64_64_complex
   end interface
   interface lamina_matrix_create_triplets
      module procedure triplets_32_real, triplets_64_real, triplets_32_complex, triplets_64_complex
   end interface
   interface lamina_matrix_set_values
      module procedure set_real_values, set_complex_values
   end interface
   interface lamina_solve
      module procedure solve_real, solve_complex, solve_real_columns, solve_complex_columns
   end interface
   interface lamina_multiply
      module procedure multiply_real, multiply_complex
   end interface
   interface lamina_precondition
      module procedure precondition_real, precondition_complex
   end interface

contains

   ! ---- Contexts ----

   subroutine pass_on(user, level, line) bind(c, name="")
      type(c_ptr), value :: user, line
      integer(c_int), value :: level
      type(listener), pointer :: own
      call c_f_pointer(user, own)
      if (associated(own%log)) call own%log(int(level), from_c(line))
   end subroutine

   integer function context_of_mpi(comm, context, log) result(status)
      integer, intent(in) :: comm
      type(lamina_context), intent(out) :: context
      procedure(lamina_log_function), optional :: log
      allocate (context%user)
      if (present(log)) context%user%log => log
      status = c_context_create(int(comm, c_int), c_funloc(pass_on), c_loc(context%user), context%handle)
   end function

   integer function context_of_mpi_f08(comm, context, log) result(status)
      type(MPI_Comm), intent(in) :: comm
      type(lamina_context), intent(out) :: context
      procedure(lamina_log_function), optional :: log
      status = context_of_mpi(comm%MPI_VAL, context, log)
   end function

   subroutine lamina_context_destroy(context)
      type(lamina_context), intent(inout) :: context
      call c_context_destroy(context%handle)
      if (associated(context%user)) deallocate (context%user)
      context = lamina_context()
   end subroutine

   function lamina_context_message(context) result(message)
      type(lamina_context), intent(in) :: context
      character(:), allocatable :: message
      message = from_c(c_context_message(context%handle))
   end function

   integer function lamina_context_agree(context, status, message)
      type(lamina_context), intent(in) :: context
      integer, intent(in) :: status
      character(*), intent(in) :: message
      lamina_context_agree = c_context_agree(context%handle, int(status, c_int), to_c(message))
   end function

   integer function require(context, holds, message) result(status)
      type(lamina_context), intent(in) :: context
      logical, intent(in) :: holds
      character(*), intent(in) :: message
      status = lamina_context_agree(context, merge(LAMINA_OK, LAMINA_BAD_INPUT, holds), message)
   end function

   ! ---- Settings ----

   type(lamina_config) function lamina_config_create() result(config)
      config%handle = c_config_create()
   end function

   subroutine lamina_config_destroy(config)
      type(lamina_config), intent(inout) :: config
      call c_config_destroy(config%handle)
      config = lamina_config()
   end subroutine

   integer function lamina_config_set(config, key, value, message) result(status)
      type(lamina_config), intent(in) :: config
      character(*), intent(in) :: key, value
      character(*), intent(out), optional :: message
      character(message_size, c_char) :: error
      error = c_null_char
      status = c_config_set(config%handle, to_c(key), to_c(adjustl(value)), error)
      if (present(message)) message = before_null(error)
   end function

   integer function lamina_config_read_environment(config, message) result(status)
      type(lamina_config), intent(in) :: config
      character(*), intent(out), optional :: message
      character(message_size, c_char) :: error
      error = c_null_char
      status = c_config_read_environment(config%handle, error)
      if (present(message)) message = before_null(error)
   end function

   ! ---- Matrices ----

   integer function create(maker, context, own_rows, count, rows, columns, values, matrix, unknowns, base) result(status)
      procedure(c_matrix_create_csr) :: maker
      type(lamina_context), intent(in) :: context
      integer(int64), intent(in) :: own_rows, count
      type(view), intent(in) :: rows, columns, values
      type(lamina_matrix), intent(out) :: matrix
      integer, intent(in), optional :: unknowns, base
      matrix = lamina_matrix(c_null_ptr, context, own_rows, own_rows, count, is_complex(values))
      if (present(unknowns)) matrix%unknowns = unknowns
      status = maker(context%handle, own_rows, matrix%unknowns, count, rows%address, int(rows%bits/8, c_size_t), &
                     columns%address, int(columns%bits/8, c_size_t), values%address, &
                     logical(matrix%is_complex, c_bool), first_index(base), matrix%handle)
   end function

   pure integer(c_int32_t) function first_index(base)
      integer, intent(in), optional :: base
      first_index = 1
      if (present(base)) first_index = int(base, c_int32_t)
   end function

   ! `last` is the last offset, if there is one. The other arrays may be longer than that says.
   integer function create_csr(context, last, offsets, columns, values, matrix, unknowns, base) result(status)
      type(lamina_context), intent(in) :: context
      integer(int64), intent(in) :: last(:)
      type(view), intent(in) :: offsets, columns, values
      type(lamina_matrix), intent(out) :: matrix
      integer, intent(in), optional :: unknowns, base
      status = create(c_matrix_create_csr, context, max(offsets%rows - 1, 0_int64), min(columns%rows, values%rows), &
                      offsets, columns, values, matrix, unknowns, base)
      matrix%values = merge(sum(last) - first_index(base), 0_int64, matrix%rows > 0)
   end function

   integer function create_triplets(context, own_rows, rows, columns, values, matrix, unknowns, base) result(status)
      type(lamina_context), intent(in) :: context
      integer, intent(in) :: own_rows
      type(view), intent(in) :: rows, columns, values
      type(lamina_matrix), intent(out) :: matrix
      integer, intent(in), optional :: unknowns, base
      status = require(context, rows%rows == values%rows .and. columns%rows == values%rows, &
                       "lamina_matrix_create_triplets: rows, columns and values differ in size")
      if (status /= LAMINA_OK) return
      status = create(c_matrix_create_triplets, context, int(own_rows, int64), values%rows, rows, columns, values, &
                      matrix, unknowns, base)
   end function

   integer function csr_32_32_real(context, offsets, columns, values, matrix, unknowns, base) result(status)
      integer(int32) :: offsets, columns
      real(c_double) :: values
      include "csr.inc"
   end function

   integer function csr_64_32_real(context, offsets, columns, values, matrix, unknowns, base) result(status)
      integer(int64) :: offsets
      integer(int32) :: columns
      real(c_double) :: values
      include "csr.inc"
   end function

   integer function csr_64_64_real(context, offsets, columns, values, matrix, unknowns, base) result(status)
      integer(int64) :: offsets, columns
      real(c_double) :: values
      include "csr.inc"
   end function

   integer function csr_32_32_complex(context, offsets, columns, values, matrix, unknowns, base) result(status)
      integer(int32) :: offsets, columns
      complex(c_double_complex) :: values
      include "csr.inc"
   end function

   integer function csr_64_32_complex(context, offsets, columns, values, matrix, unknowns, base) result(status)
      integer(int64) :: offsets
      integer(int32) :: columns
      complex(c_double_complex) :: values
      include "csr.inc"
   end function

   integer function csr_64_64_complex(context, offsets, columns, values, matrix, unknowns, base) result(status)
      integer(int64) :: offsets, columns
      complex(c_double_complex) :: values
      include "csr.inc"
   end function

   integer function triplets_32_real(context, own_rows, rows, columns, values, matrix, unknowns, base) result(status)
      integer(int32) :: rows, columns
      real(c_double) :: values
      include "triplets.inc"
   end function

   integer function triplets_64_real(context, own_rows, rows, columns, values, matrix, unknowns, base) result(status)
      integer(int64) :: rows, columns
      real(c_double) :: values
      include "triplets.inc"
   end function

   integer function triplets_32_complex(context, own_rows, rows, columns, values, matrix, unknowns, base) result(status)
      integer(int32) :: rows, columns
      complex(c_double_complex) :: values
      include "triplets.inc"
   end function

   integer function triplets_64_complex(context, own_rows, rows, columns, values, matrix, unknowns, base) result(status)
      integer(int64) :: rows, columns
      complex(c_double_complex) :: values
      include "triplets.inc"
   end function

   subroutine lamina_matrix_destroy(matrix)
      type(lamina_matrix), intent(inout) :: matrix
      call c_matrix_destroy(matrix%handle)
      matrix%handle = c_null_ptr
   end subroutine

   integer function set_values(matrix, values) result(status)
      type(lamina_matrix), intent(in) :: matrix
      type(view), intent(in) :: values
      status = require(matrix%context, values%rows >= matrix%values .and. (is_complex(values) .eqv. matrix%is_complex), &
                       "lamina_matrix_set_values: the values must be as many as the first, and of their type")
      if (status == LAMINA_OK) status = c_matrix_set_values(matrix%handle, values%address)
   end function

   integer function set_real_values(matrix, values) result(status)
      type(lamina_matrix), intent(in) :: matrix
      real(c_double), intent(in), target, contiguous :: values(:)
      status = set_values(matrix, view_of(values))
   end function

   integer function set_complex_values(matrix, values) result(status)
      type(lamina_matrix), intent(in) :: matrix
      complex(c_double_complex), intent(in), target, contiguous :: values(:)
      status = set_values(matrix, view_of(values))
   end function

   ! ---- Hints ----

   integer function create_vector(matrix, role, values, vector) result(status)
      type(lamina_matrix), intent(in) :: matrix
      integer(c_int), intent(in) :: role
      real(c_double), intent(in) :: values(:, :)
      type(c_ptr), intent(out) :: vector
      status = c_vector_create_from(matrix%handle, role, values, size(values, 1, c_int64_t), &
                                    size(values, 2, c_int32_t), .false._c_bool, vector)
   end function

   integer function give_hint(setter, matrix, role, values) result(status)
      procedure(c_matrix_set_fields) :: setter
      type(lamina_matrix), intent(in) :: matrix
      integer(c_int), intent(in) :: role
      real(c_double), intent(in) :: values(:, :)
      type(c_ptr) :: vector
      status = create_vector(matrix, role, values, vector)
      if (status == LAMINA_OK) status = setter(matrix%handle, vector)
      call c_vector_destroy(vector)
   end function

   ! A row for each unknown or node, and a column for each axis.
   integer function lamina_matrix_set_coordinates(matrix, coordinates) result(status)
      type(lamina_matrix), intent(in) :: matrix
      real(c_double), intent(in) :: coordinates(:, :)
      status = give_hint(c_matrix_set_coordinates, matrix, role_nodal, coordinates)
   end function

   integer function lamina_matrix_set_near_nullspace(matrix, vectors) result(status)
      type(lamina_matrix), intent(in) :: matrix
      real(c_double), intent(in) :: vectors(:, :)
      status = give_hint(c_matrix_set_near_nullspace, matrix, role_solution, vectors)
   end function

   integer function lamina_matrix_set_fields(matrix, fields) result(status)
      type(lamina_matrix), intent(in) :: matrix
      integer, intent(in) :: fields(:)
      real(c_double), allocatable :: column(:, :)
      allocate (column(size(fields), 1))
      column(:, 1) = fields
      status = give_hint(c_matrix_set_fields, matrix, role_solution, column)
   end function

   ! `coordinates` has a row for each of this rank's unknowns of the gradient.
   integer function lamina_matrix_set_gradient(matrix, gradient, coordinates) result(status)
      type(lamina_matrix), intent(in) :: matrix, gradient
      real(c_double), intent(in), optional :: coordinates(:, :)
      type(c_ptr) :: vector
      vector = c_null_ptr
      status = LAMINA_OK
      if (present(coordinates)) status = create_vector(gradient, role_solution, coordinates, vector)
      if (status == LAMINA_OK) status = c_matrix_set_gradient(matrix%handle, gradient%handle, vector)
      call c_vector_destroy(vector)
   end function

   integer function lamina_matrix_set_block_size(matrix, block_size) result(status)
      type(lamina_matrix), intent(in) :: matrix
      integer, intent(in) :: block_size
      status = c_matrix_set_block_size(matrix%handle, int(block_size, c_int32_t))
   end function

   ! ---- Solvers ----

   type(c_ptr) function or_defaults(config)
      type(lamina_config), intent(in), optional :: config
      or_defaults = c_null_ptr
      if (present(config)) or_defaults = config%handle
   end function

   integer function lamina_solver_create(matrix, solver, config) result(status)
      type(lamina_matrix), intent(in) :: matrix
      type(lamina_solver), intent(out) :: solver
      type(lamina_config), intent(in), optional :: config
      solver%matrix = matrix
      status = c_solver_create(matrix%handle, or_defaults(config), solver%handle)
   end function

   subroutine lamina_solver_destroy(solver)
      type(lamina_solver), intent(inout) :: solver
      call c_solver_destroy(solver%handle)
      solver%handle = c_null_ptr
      if (associated(solver%user)) deallocate (solver%user)
   end subroutine

   integer function lamina_solver_set_tolerances(solver, rtol, atol, max_iterations) result(status)
      type(lamina_solver), intent(in) :: solver
      real(c_double), intent(in) :: rtol, atol
      integer, intent(in) :: max_iterations
      status = c_solver_set_tolerances(solver%handle, rtol, atol, int(max_iterations, c_int64_t))
   end function

   integer function solve(solver, b, x) result(status)
      type(lamina_solver), intent(in) :: solver
      type(view), intent(in) :: b, x
      status = require(solver%matrix%context, b%columns == x%columns, "lamina_solve: b and x differ in their columns")
      if (status /= LAMINA_OK) return
      status = c_solve_arrays(solver%handle, b%address, b%rows, x%address, x%rows, int(b%columns, c_int32_t), &
                              logical(is_complex(b), c_bool))
   end function

   integer function solve_real(solver, b, x) result(status)
      type(lamina_solver), intent(in) :: solver
      real(c_double), intent(in), target, contiguous :: b(:)
      real(c_double), intent(inout), target, contiguous :: x(:)
      status = solve(solver, view_of(b), view_of(x))
   end function

   integer function solve_real_columns(solver, b, x) result(status)
      type(lamina_solver), intent(in) :: solver
      real(c_double), intent(in), target, contiguous :: b(:, :)
      real(c_double), intent(inout), target, contiguous :: x(:, :)
      status = solve(solver, view_of(b), view_of(x))
   end function

   integer function solve_complex(solver, b, x) result(status)
      type(lamina_solver), intent(in) :: solver
      complex(c_double_complex), intent(in), target, contiguous :: b(:)
      complex(c_double_complex), intent(inout), target, contiguous :: x(:)
      status = solve(solver, view_of(b), view_of(x))
   end function

   integer function solve_complex_columns(solver, b, x) result(status)
      type(lamina_solver), intent(in) :: solver
      complex(c_double_complex), intent(in), target, contiguous :: b(:, :)
      complex(c_double_complex), intent(inout), target, contiguous :: x(:, :)
      status = solve(solver, view_of(b), view_of(x))
   end function

   integer function apply_to(operation, name, solver, x, y) result(status)
      procedure(c_multiply) :: operation
      character(*), intent(in) :: name
      type(lamina_solver), intent(in) :: solver
      type(view), intent(in) :: x, y
      associate (a => solver%matrix)
         status = require(a%context, x%rows == a%unknowns .and. y%rows == a%rows .and. (is_complex(x) .eqv. a%is_complex), &
                          name//": the arrays must fit the matrix in size and type")
      end associate
      if (status == LAMINA_OK) status = operation(solver%handle, x%address, y%address)
   end function

   integer function multiply_real(solver, x, y) result(status)
      type(lamina_solver), intent(in) :: solver
      real(c_double), intent(in), target, contiguous :: x(:)
      real(c_double), intent(inout), target, contiguous :: y(:)
      status = apply_to(c_multiply, "lamina_multiply", solver, view_of(x), view_of(y))
   end function

   integer function multiply_complex(solver, x, y) result(status)
      type(lamina_solver), intent(in) :: solver
      complex(c_double_complex), intent(in), target, contiguous :: x(:)
      complex(c_double_complex), intent(inout), target, contiguous :: y(:)
      status = apply_to(c_multiply, "lamina_multiply", solver, view_of(x), view_of(y))
   end function

   integer function precondition_real(solver, r, z) result(status)
      type(lamina_solver), intent(in) :: solver
      real(c_double), intent(in), target, contiguous :: r(:)
      real(c_double), intent(inout), target, contiguous :: z(:)
      status = apply_to(c_precondition, "lamina_precondition", solver, view_of(r), view_of(z))
   end function

   integer function precondition_complex(solver, r, z) result(status)
      type(lamina_solver), intent(in) :: solver
      complex(c_double_complex), intent(in), target, contiguous :: r(:)
      complex(c_double_complex), intent(inout), target, contiguous :: z(:)
      status = apply_to(c_precondition, "lamina_precondition", solver, view_of(r), view_of(z))
   end function

   ! ---- Matrix-free operators ----

   integer(c_int) function call_operator(user, x, y) bind(c, name="")
      type(c_ptr), value :: user
      real(c_double), intent(in) :: x(*)
      real(c_double), intent(out) :: y(*)
      type(multiplier), pointer :: own
      call c_f_pointer(user, own)
      call_operator = int(own%apply(x(:own%reals), y(:own%reals)), c_int)
   end function

   ! Without `apply`, A is the matrix again.
   integer function lamina_solver_set_operator(solver, apply) result(status)
      type(lamina_solver), intent(inout) :: solver
      procedure(lamina_operator_function), optional :: apply
      if (.not. present(apply)) then
         status = c_solver_set_operator(solver%handle, c_null_funptr, c_null_ptr)
         return
      end if
      if (.not. associated(solver%user)) allocate (solver%user)
      status = c_solver_set_operator(solver%handle, c_funloc(call_operator), c_loc(solver%user))
      if (status /= LAMINA_OK) return
      solver%user%apply => apply
      solver%user%reals = solver%matrix%rows*merge(2, 1, solver%matrix%is_complex)
   end function

   integer function lamina_solver_create_matrix_free(context, rows, apply, solver, config) result(status)
      type(lamina_context), intent(in) :: context
      integer, intent(in) :: rows
      procedure(lamina_operator_function) :: apply
      type(lamina_solver), intent(out) :: solver
      type(lamina_config), intent(in), optional :: config
      solver%matrix = lamina_matrix(context=context, rows=rows, unknowns=rows)
      allocate (solver%user)
      solver%user%apply => apply
      solver%user%reals = rows
      status = c_solver_create_matrix_free(context%handle, int(rows, c_int64_t), c_funloc(call_operator), &
                                           c_loc(solver%user), or_defaults(config), solver%handle)
   end function

   ! ---- Arrays on the solver's GPU, by their addresses there ----

   function lamina_solver_device(solver, ordinal) result(backend)
      type(lamina_solver), intent(in) :: solver
      integer, intent(out), optional :: ordinal
      character(:), allocatable :: backend
      integer(c_int32_t) :: found
      backend = from_c(c_solver_device(solver%handle, found))
      if (present(ordinal)) ordinal = found
   end function

   type(c_ptr) function or_null(stream)
      type(c_ptr), intent(in), optional :: stream
      or_null = c_null_ptr
      if (present(stream)) or_null = stream
   end function

   integer function lamina_solver_set_device_values(solver, values, stream) result(status)
      type(lamina_solver), intent(in) :: solver
      type(c_ptr), intent(in) :: values
      type(c_ptr), intent(in), optional :: stream
      status = c_solver_set_device_values(solver%handle, values, or_null(stream))
   end function

   integer function lamina_solve_device(solver, b, x, stream) result(status)
      type(lamina_solver), intent(in) :: solver
      type(c_ptr), intent(in) :: b, x
      type(c_ptr), intent(in), optional :: stream
      status = c_solve_device(solver%handle, b, x, or_null(stream), c_null_ptr)
   end function

   ! ---- Results ----

   real(c_double) function lamina_solver_number(solver, key) result(number)
      type(lamina_solver), intent(in) :: solver
      character(*), intent(in) :: key
      number = c_solver_number(solver%handle, to_c(key))
   end function

   function lamina_solver_text(solver, key) result(text)
      type(lamina_solver), intent(in) :: solver
      character(*), intent(in) :: key
      character(:), allocatable :: text
      character(message_size, c_char) :: buffer
      text = ""
      if (c_solver_text(solver%handle, to_c(key), buffer, len(buffer, c_size_t))) text = before_null(buffer)
   end function

   integer function lamina_solver_report(solver, json) result(status)
      type(lamina_solver), intent(in) :: solver
      character(:), allocatable, intent(out) :: json
      type(c_ptr) :: text
      status = c_solver_report(solver%handle, text)
      json = from_c(text)
      call c_free(text)
   end function
end module
