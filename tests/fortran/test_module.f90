! Every procedure of the module, on a tridiagonal matrix whose products are known. From three ranks on, one has no rows.
module checks
   use, intrinsic :: iso_c_binding
   use, intrinsic :: iso_fortran_env, only: error_unit, int64, real64
   use mpi_f08
   use lamina
   implicit none

   integer, parameter :: n = 24
   complex(real64), parameter :: turn = (1, 2)
   type(lamina_context) :: context
   integer :: rank, first, last, log_lines = 0
   integer, allocatable :: offsets(:), columns(:), rows(:)
   real(real64), allocatable :: values(:), known(:), b(:)

contains

   subroutine count_line(level, line)
      integer, intent(in) :: level
      character(*), intent(in) :: line
      if (level >= LAMINA_LOG_WARNING .and. level <= LAMINA_LOG_DETAIL .and. len(line) > 0) log_lines = log_lines + 1
   end subroutine

   subroutine expect(holds, what)
      logical, intent(in) :: holds
      character(*), intent(in) :: what
      if (holds) return
      write (error_unit, *) "failed: ", what, "; the last message is: ", lamina_context_message(context)
      call MPI_Abort(MPI_COMM_WORLD, 1)
   end subroutine

   subroutine done(status)
      integer, intent(in) :: status
      call expect(status == LAMINA_OK, "a call")
   end subroutine

   subroutine refused(status, words)
      integer, intent(in) :: status
      character(*), intent(in) :: words
      call expect(status == LAMINA_BAD_INPUT, words)
      call expect(index(lamina_context_message(context), words) > 0, words)
   end subroutine

   subroutine make_system(ranks)
      integer, intent(in) :: ranks
      integer :: i, j, owners
      owners = merge(ranks - 1, ranks, ranks > 2)
      first = 2*(n/2*min(rank, owners)/owners) + 1
      last = 2*(n/2*min(rank + 1, owners)/owners)
      rows = [((i, j=max(i - 1, 1), min(i + 1, n)), i=first, last)]
      columns = [((j, j=max(i - 1, 1), min(i + 1, n)), i=first, last)]
      offsets = [(1 + count(rows < i), i=first, last + 1)]
      values = merge(4, -1, rows == columns)
      known = [(i, i=first, last)]
      b = [(sum(values*columns, rows == i), i=first, last)]
   end subroutine

   ! The matrix is `factor` times the real one, and is destroyed.
   subroutine check_solves(matrix, factor)
      type(lamina_matrix), intent(inout) :: matrix
      complex(real64), intent(in) :: factor
      type(lamina_solver) :: solver
      complex(real64) :: z(size(b), 2)
      real(real64) :: wide(2, size(b)), x(size(b), 2)
      call done(lamina_solver_create(matrix, solver))
      z = 0
      call done(lamina_solve(solver, turn*factor*b, z(:, 1)))
      call expect(all(abs(z(:, 1) - turn*known) < 1e-5), "a complex x")
      call done(lamina_solve(solver, reshape([factor*b, turn*factor*b], shape(z)), z))
      call expect(all(abs(z - reshape([(1, 0)*known, turn*known], shape(z))) < 1e-5), "complex columns")
      wide = 0
      if (abs(aimag(factor)) > 0) then
         call refused(lamina_solve(solver, b, wide(1, :)), "the matrix is complex")
         call refused(lamina_matrix_set_values(matrix, values), "of their type")
         call done(lamina_matrix_set_values(matrix, 2*factor*values))
         call done(lamina_multiply(solver, turn*known, z(:, 1)))
         call expect(all(abs(z(:, 1) - 2*turn*factor*b) < 1e-10), "a complex product")
      else
         call done(lamina_solve(solver, b, wide(2, :)))
         call expect(all(abs(wide(2, :) - known) < 1e-5) .and. all(abs(wide(1, :)) <= 0), "an x with a stride")
         call done(lamina_matrix_set_values(matrix, 2*values))
         x = 0
         call done(lamina_solve(solver, reshape([2*b, 4*b], shape(x)), x))
         call expect(all(abs(x - reshape([known, 2*known], shape(x))) < 1e-5), "real columns, and new values")
         call done(lamina_multiply(solver, known, x(:, 1)))
         call expect(all(abs(x(:, 1) - 2*b) < 1e-10), "a real product")
      end if
      call lamina_solver_destroy(solver)
      call lamina_matrix_destroy(matrix)
   end subroutine

   subroutine test_every_kind_of_matrix()
      type(lamina_matrix) :: a
      complex(real64), parameter :: one = 1
      call done(lamina_matrix_create(context, offsets, [columns, -7], [values, 0.0_real64], a))
      call check_solves(a, one)
      call done(lamina_matrix_create(context, int(offsets - 1, int64), columns - 1, values, a, base=0))
      call check_solves(a, one)
      call done(lamina_matrix_create(context, int(offsets, int64), int(columns, int64), values, a))
      call check_solves(a, one)
      call done(lamina_matrix_create(context, offsets, columns, turn*values, a))
      call check_solves(a, turn)
      call done(lamina_matrix_create(context, int(offsets, int64), columns, turn*values, a))
      call check_solves(a, turn)
      call done(lamina_matrix_create(context, int(offsets, int64), int(columns, int64), turn*values, a))
      call check_solves(a, turn)
      call done(lamina_matrix_create_triplets(context, size(b), columns, rows, values, a))
      call check_solves(a, one)
      call done(lamina_matrix_create_triplets(context, size(b), int(columns, int64), int(rows, int64), values, a))
      call check_solves(a, one)
      call done(lamina_matrix_create_triplets(context, size(b), columns - 1, rows - 1, turn*values, a, base=0))
      call check_solves(a, turn)
      call done(lamina_matrix_create_triplets(context, size(b), int(columns, int64), int(rows, int64), turn*values, a))
      call check_solves(a, turn)
   end subroutine

   subroutine test_arrays_that_do_not_fit()
      type(lamina_matrix) :: a
      type(lamina_solver) :: solver
      real(real64) :: x(size(b), 2)
      x = 0
      call refused(lamina_matrix_create(context, offsets, columns, values(2:), a), "the arrays hold only")
      call refused(lamina_matrix_create(context, offsets, columns - 1, values, a), "column 0 is outside 1 to 24")
      call refused(lamina_matrix_create_triplets(context, size(b), rows, columns(2:), values, a), "differ in size")
      call expect(lamina_solver_create(a, solver) == LAMINA_BAD_INPUT, "a solver without a matrix")
      call done(lamina_matrix_create(context, offsets, columns, values, a))
      call refused(lamina_matrix_set_values(a, values(2:)), "as many as the first")
      call done(lamina_solver_create(a, solver))
      call refused(lamina_solve(solver, b, x(2:, 1)), "x has")
      call refused(lamina_solve(solver, reshape(b, [size(b), 1]), x), "differ in their columns")
      call refused(lamina_multiply(solver, b(2:), x(:, 1)), "must fit the matrix")
      call expect(lamina_solve_device(solver, c_null_ptr, c_null_ptr) == LAMINA_BAD_INPUT, "a solve on no GPU")
      call expect(lamina_solver_set_device_values(solver, c_null_ptr, c_null_ptr) == LAMINA_BAD_INPUT, "values there")
      call lamina_solver_destroy(solver)
      call lamina_matrix_destroy(a)
   end subroutine

   ! Row i is multiplied by i.
   integer function scale_rows(x, y) result(failure)
      real(real64), intent(in) :: x(:)
      real(real64), intent(out) :: y(:)
      y = known*x
      failure = 0
   end function

   subroutine test_operators_and_the_preconditioner()
      type(lamina_config) :: config
      type(lamina_matrix) :: a
      type(lamina_solver) :: solver
      real(real64) :: x(size(b))
      complex(real64) :: z(size(b))
      x = 0
      call done(lamina_solver_create_matrix_free(context, size(b), scale_rows, solver))
      call done(lamina_solve(solver, known**2, x))
      call expect(all(abs(x - known) < 1e-5), "x without a matrix")
      call refused(lamina_solver_set_operator(solver), "no matrix to return to")
      call lamina_solver_destroy(solver)

      config = lamina_config_create()
      call done(lamina_config_set(config, "pc", "jacobi"))
      call done(lamina_matrix_create(context, offsets, columns, values, a))
      call done(lamina_solver_create(a, solver, config))
      call done(lamina_precondition(solver, b, x))
      call expect(all(abs(x - b/4) < 1e-12), "Jacobi")
      call done(lamina_solver_set_operator(solver, scale_rows))
      call done(lamina_solve(solver, 3*known, x))
      call expect(all(abs(x - 3) < 1e-5), "the operator's x")
      call done(lamina_solver_set_operator(solver))
      call done(lamina_solve(solver, b, x))
      call expect(all(abs(x - known) < 1e-5), "the matrix's x again")
      call lamina_solver_destroy(solver)
      call lamina_matrix_destroy(a)

      call done(lamina_matrix_create(context, offsets, columns, cmplx(values, kind=real64), a))
      call done(lamina_solver_create(a, solver, config))
      call done(lamina_precondition(solver, turn*b, z))
      call expect(all(abs(z - turn*b/4) < 1e-12), "complex Jacobi")
      call lamina_solver_destroy(solver)
      call lamina_matrix_destroy(a)
      call lamina_config_destroy(config)
   end subroutine

   subroutine test_settings_hints_and_results()
      type(lamina_config) :: config
      type(lamina_matrix) :: a, gradient
      type(lamina_solver) :: solver
      character(200) :: message
      character(:), allocatable :: json
      real(real64) :: x(size(b))
      integer :: i, vertices
      config = lamina_config_create()
      call expect(lamina_config_set(config, "rtoll", "1", message) == LAMINA_BAD_INPUT, "an unknown key")
      call expect(index(message, "rtoll") > 0, "its message")
      call done(lamina_config_read_environment(config))
      call done(lamina_config_set(config, "pc  ", " fieldsplit "))
      call done(lamina_config_set(config, "backend", "cpu"))
      call done(lamina_matrix_create(context, offsets, columns, values, a))
      call done(lamina_matrix_set_fields(a, [(mod(i, 3), i=first, last)]))
      call done(lamina_matrix_set_block_size(a, 2))
      call done(lamina_matrix_set_coordinates(a, reshape([known(::2), known(::2)**2], [size(b)/2, 2])))
      call refused(lamina_matrix_set_coordinates(a, reshape(known, [size(b), 1])), "give 2 or 3")
      call done(lamina_matrix_set_near_nullspace(a, reshape(known, [size(b), 1])))
      call refused(lamina_matrix_set_near_nullspace(a, reshape(0*known, [size(b), 1])), "all zero")
      call done(lamina_solver_create(a, solver, config))
      call lamina_config_destroy(config)
      call expect(lamina_solver_device(solver) == "cpu", "the back end")

      x = 0
      call done(lamina_solver_set_tolerances(solver, LAMINA_RTOL_AUTO, 0.0_real64, 1))
      call expect(lamina_solve(solver, b, x) == LAMINA_NOT_CONVERGED, "one iteration")
      call expect(lamina_solver_text(solver, "stop") == "iteration-limit", "the stop reason")
      call expect(nint(lamina_solver_number(solver, "iterations")) == 1, "the iterations")
      call done(lamina_solver_set_tolerances(solver, 1e-12_real64, 0.0_real64, 100))
      call done(lamina_solve(solver, b, x))
      call expect(lamina_solver_number(solver, "residual") <= 1e-12_real64, "the residual")
      call expect(lamina_solver_text(solver, "tree.4.key") == "pc.2.pc", "three fields")
      call expect(len(lamina_solver_text(solver, "nothing")) == 0, "an unknown result")
      call done(lamina_solver_report(solver, json))
      call expect(index(json, '"status": "solved"') > 0 .and. json(len(json):) == "}", "the report")
      call lamina_solver_destroy(solver)

      vertices = merge(n + 1, 0, rank == 0) ! of a chain of edges
      call done(lamina_matrix_create(context, [(2*i + 1, i=0, size(b))], [(i, i + 1, i=first, last)], &
                                     [(-1.0_real64, 1.0_real64, i=first, last)], gradient, unknowns=vertices))
      call done(lamina_matrix_set_gradient(a, gradient))
      call done(lamina_matrix_set_gradient(a, gradient, reshape([(real(i, real64)**2, i=1, 2*vertices)], [vertices, 2])))
      call refused(lamina_matrix_set_gradient(a, gradient, reshape([b, b], [size(b), 2])), "the matrix needs 25")
      call lamina_matrix_destroy(gradient)
      call lamina_matrix_destroy(a)
   end subroutine
end module

program test_module
   use checks
   implicit none
   integer :: ranks
   type(MPI_Comm) :: reversed

   if (lamina_context_create(MPI_COMM_WORLD, context) /= LAMINA_BAD_INPUT) error stop "MPI is not running"
   call lamina_context_destroy(context)
   call MPI_Init()
   call MPI_Comm_rank(MPI_COMM_WORLD, rank)
   call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed)
   call MPI_Comm_rank(reversed, rank)
   call MPI_Comm_size(reversed, ranks)
   call done(lamina_context_create(reversed, context, count_line))
   call make_system(ranks)
   call test_every_kind_of_matrix()
   call test_arrays_that_do_not_fit()
   call test_operators_and_the_preconditioner()
   call test_settings_hints_and_results()
   call expect(log_lines > 0 .eqv. rank == 0, "the log")
   call lamina_context_destroy(context)
   call MPI_Comm_free(reversed)
   call MPI_Finalize()
end program
