! Implicit time steps of the heat equation on a rod with insulated ends, by linear elements: (M + dt K) u_new = M u.
! Each rank assembles its own elements, whichever ranks own their nodes. `use mpi` serves as well as `use mpi_f08`.
!
!     mpifort solve_triplets.f90 $(pkg-config --cflags --libs lamina-fortran) -o solve_triplets
!     mpirun -n 2 ./solve_triplets
program solve_triplets
   use, intrinsic :: iso_fortran_env, only: error_unit, real64
   use mpi_f08
   use lamina
   implicit none

   integer, parameter :: elements = 400, nodes = elements + 1, steps = 4
   real(real64), parameter :: h = 1.0_real64/elements, pi = acos(-1.0_real64)
   type(lamina_context) :: context
   type(lamina_matrix) :: matrix
   type(lamina_solver) :: solver
   integer :: rank, ranks, ierror, first, last, step, i
   integer, allocatable :: rows(:), columns(:)
   real(real64), allocatable :: values(:), mass(:), u(:), exact(:)
   real(real64) :: dt, error

   call MPI_Init(ierror)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
   call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
   first = nodes*rank/ranks + 1
   last = nodes*(rank + 1)/ranks
   mass = [(merge(h/2, h, i == 1 .or. i == nodes), i=first, last)]
   u = [(cos(pi*h*(i - 1)), i=first, last)]
   exact = u
   dt = 0.01_real64
   call assemble()

   call check(lamina_context_create(MPI_COMM_WORLD, context))
   call check(lamina_matrix_create_triplets(context, size(u), rows, columns, values, matrix))
   call check(lamina_solver_create(matrix, solver))
   do step = 1, steps
      call check(lamina_solve(solver, mass*u, u)) ! the last solution is the guess
      exact = exact/(1 + dt*(2*sin(pi*h/2)/h)**2) ! a cosine keeps its shape
      error = maxval(abs(u - exact))
      if (rank == 0) print "(a, i0, 3a, i0, a, es7.1)", "step ", step, ": solved by ", &
         lamina_solver_text(solver, "method"), " in ", nint(lamina_solver_number(solver, "iterations")), &
         " iterations; the largest error is ", error
      call check(lamina_context_agree(context, merge(LAMINA_OK, LAMINA_BAD_INPUT, error < 1e-6), "u is wrong"))
      dt = 2*dt
      call assemble()
      call check(lamina_matrix_set_values(matrix, values))
   end do

   call lamina_solver_destroy(solver)
   call lamina_matrix_destroy(matrix)
   call lamina_context_destroy(context)
   deallocate (rows, columns, values, mass, u, exact)
   call MPI_Finalize(ierror)

contains

   ! The ranks take the elements in turn. Triplets in the same place are summed.
   subroutine assemble()
      integer :: e
      rows = [(e, e, e + 1, e + 1, e=rank + 1, elements, ranks)]
      columns = [(e, e + 1, e, e + 1, e=rank + 1, elements, ranks)]
      values = [(h/2 + dt/h, -dt/h, -dt/h, h/2 + dt/h, e=rank + 1, elements, ranks)]
   end subroutine

   ! Every rank gets the same status, so all of them end here together.
   subroutine check(status)
      integer, intent(in) :: status
      if (status == LAMINA_OK) return
      write (error_unit, "(2a)") "solve_triplets: ", lamina_context_message(context)
      call MPI_Finalize(ierror)
      error stop
   end subroutine
end program
