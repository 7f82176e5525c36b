#!/usr/bin/env bash
# Usage: lapack_suites.sh DROP_IN [PRECISIONS]
# Runs Debian's LAPACK, BLAS and CBLAS test programs through the drop-in, with tiles so small that every call is a
# task graph. They exit with 0 even if they fail, so their output is read. What stays outside Tilery goes to reference
# LAPACK, since OpenBLAS has failures of its own.
set -euo pipefail
drop_in=$(realpath "$1")
programs=${TILERY_LAPACK_TESTS:-/usr/lib/$(cc -print-multiarch)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Usage: run PROGRAM INPUT PASSED [REPORT]
run() {
  LD_LIBRARY_PATH=$programs/lapack:$programs/blas:${LD_LIBRARY_PATH:-} LD_PRELOAD=$drop_in \
    TILERY_TILE=${TILERY_TILE:-24} TILERY_STATS=1 "$programs/$1" <"$2" >output 2>errors
  local report=${4:-output}
  echo "$1: $(grep -ci "$3" "$report") groups passed; $(cat errors)"
  if grep -iE 'fail|\*\*\*|abandon|fatal|suspect' "$report"; then exit 1; fi
  grep -qi 'end of tests' "$report"
  grep -qE '^tilery: ([1-9][0-9]{3,} cpu|[0-9]+ cpu tasks, [1-9][0-9]{3,} gpu)' errors
}

for p in ${2:-s d c z}; do
  run "blas/xblat3$p" "$programs/blas/${p}blat3.in" 'passed the computational' "${p}blat3.out"
  run "blas/x${p}cblat3" "$programs/blas/${p}in3" 'passed the .* computational'
  # Every test is repeated for five of LAPACK's block sizes, which Tilery does not use. One is kept.
  sed -E '/Number of values of NB/s/^[0-9]+/1/; /Values of NB/s/^[0-9 ]+/20 /' "$programs/lapack/${p}test.in" >input
  run "lapack/xlintst$p" input 'passed the threshold'
  if [ "$p" = d ]; then run lapack/xlintstds "$programs/lapack/dstest.in" 'passed the threshold'; fi
  if [ "$p" = z ]; then run lapack/xlintstzc "$programs/lapack/zctest.in" 'passed the threshold'; fi
done
