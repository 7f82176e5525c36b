#!/usr/bin/env bash
# Usage: installed.sh BUILD_FOLDER
# Packs the build, unpacks it elsewhere, and uses it as a program outside the checkout would.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cpack --config "$1/CPackConfig.cmake" -B "$work/package" >/dev/null
tree=$work/tree
mkdir "$tree"
tar -xf "$work"/package/*.tar.gz -C "$tree" --strip-components=1
library=$(find "$tree" -name libtilery.so)
examples=$tree/share/doc/Tilery/examples
cd "$work"

echo "The command line finds its library"
ldd "$tree/bin/tilery" | grep -F "$tree/bin/.." >/dev/null
"$tree/bin/tilery" solve --random 50 | grep '^method *lu$' >/dev/null

echo "Only our own symbols are exported"
if nm --dynamic --demangle --defined-only "$library" | grep -vE ' (tilery_|tilery::)'; then exit 1; fi

echo "It loads MPI only with a program that does"
if ldd "$library" | grep libmpi; then exit 1; fi

echo "StarPU's licence and our patches are there"
ls "$tree"/share/doc/Tilery/starpu/{COPYING.LGPL,*.patch} >/dev/null

echo "pkg-config"
read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$library")/pkgconfig pkg-config --cflags --libs tilery)
cc "$examples/solve.c" "${flags[@]}" "-Wl,-rpath,$(dirname "$library")" -o solve
[ "$(./solve)" = "x = 1 2 3" ]

echo "The drop-in finds its library, and exports the names of BLAS and LAPACK alone"
drop_in=$(dirname "$library")/libtilery_lapack.so
ldd "$drop_in" | grep -F "$library" >/dev/null
if nm --dynamic --defined-only "$drop_in" | grep -vE ' ([sdcz][a-z0-9]+_|cblas_[a-z0-9]+)$'; then exit 1; fi

echo "Fortran"
gfortran -std=f2018 -Wall -Werror "$tree/include/tilery/tilery.f90" "$examples/solve.f90" "${flags[@]}" "-Wl,-rpath,$(dirname "$library")" -o solve
[ "$(./solve)" = "x = 1.0 2.0 3.0
tilery_dpotrf: uplo is 'X' (88), but must be one of L, U" ]

echo "find_package, from C and from C++"
build_and_run() {
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(User $1)
find_package(Tilery 0.1 REQUIRED)
add_executable(user "$examples/$2")
target_link_libraries(user Tilery::tilery)
END
  cmake -S . -B "$1" -G Ninja "-DCMAKE_PREFIX_PATH=$tree" >/dev/null && cmake --build "$1" >/dev/null && "$1/user"
}
[ "$(build_and_run C solve.c)" = "x = 1 2 3" ]
[ "$(build_and_run CXX chain.cpp)" = "y'K^-1 y = 334.000000" ]
