! Solves -u'' = 1 on 1,000 points, over the program's own one-based CSR arrays.
!   gfortran $(pkg-config --variable=fortran_module kernels) solve.f90 $(pkg-config --libs kernels)
program solve
  use kernels
  implicit none

  integer(c_int64_t), parameter :: n = 1000
  integer(c_int32_t), target :: offsets(n + 1), columns(3*n - 2)
  real(c_double), target :: values(3*n - 2), b(n), u(n)
  type(c_ptr) :: exec, a, plan, solver
  type(kernels_solver_options) :: options
  type(kernels_solve_result) :: result
  integer :: i, j, k

  k = 1
  do i = 1, int(n)
    offsets(i) = k
    do j = max(i - 1, 1), min(i + 1, int(n))
      columns(k) = j
      values(k) = merge(2, -1, i == j)
      k = k + 1
    end do
  end do
  offsets(n + 1) = k
  b = 1
  u = 0

  call check(kernels_exec_create_host(0, exec))
  call check(kernels_sparse_matrix_create_csr(exec, n, n, kernels_host_vector(offsets), &
                                       kernels_host_vector(columns), kernels_host_vector(values), 1, a))
  call check(kernels_plan_create_spmv(exec, a, plan=plan))
  call check(kernels_solver_options_init(options, c_sizeof(options)))
  options%tolerance = 1d-9
  call check(kernels_solver_create(exec, plan, 'cg'//c_null_char, 'amg'//c_null_char, options, solver))
  call check(kernels_solver_solve(exec, solver, kernels_host_vector(b), kernels_host_vector(u), result))
  if (result%status /= KERNELS_CONVERGED) error stop kernels_string(result%hint)
  print '(i0, a, f0.1)', result%iterations, ' iterations on the host: u(500) = ', u(500)

  call check(kernels_solver_destroy(solver))
  call check(kernels_plan_destroy(plan))
  call check(kernels_sparse_matrix_destroy(a))
  call check(kernels_exec_destroy(exec))

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= KERNELS_SUCCESS) error stop kernels_error_message()
  end subroutine

end program
