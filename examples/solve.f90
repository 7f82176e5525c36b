! Solves a 3 x 3 system, and shows what a wrong argument gives.
program solve
  use tilery
  implicit none
  integer(c_int64_t), parameter :: n = 3, one = 1
  real(c_double) :: a(n, n) = reshape([2, 4, -2, 1, -6, 7, 1, 0, 2], [n, n]), b(n) = [7, -8, 18]
  integer(c_int64_t) :: pivots(n)

  if (tilery_dgesv(n, one, a, n, pivots, b, n) /= 0) error stop tilery_last_error()
  print '(a, 3f4.1)', 'x =', b
  if (tilery_dpotrf('X', n, a, n) /= 0) print '(a)', tilery_last_error()
end program
