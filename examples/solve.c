/* Solves A x = b through the C API. */
#include <stdio.h>
#include <tilery/tilery.h>

int main(void) {
  double a[] = {2, 4, -2, 1, -6, 7, 1, 0, 2}; /* by columns */
  double b[] = {7, -8, 18};
  int64_t pivots[3];
  if (tilery_dgesv(3, 1, a, 3, pivots, b, 3) != 0) {
    puts(tilery_last_error());
    return 1;
  }
  printf("x = %g %g %g\n", b[0], b[1], b[2]);
  return 0;
}
