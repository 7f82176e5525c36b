# Plots the ratios of a benchmark run from pageable memory:
#   gnuplot -c bench/ratios.gnuplot RESULTS.csv docs/ratios.svg
set datafile separator comma
set datafile columnheaders
set terminal svg size 760,320 font "sans-serif,13" background "white"
set output ARG2

set logscale x 2
set xrange [3400:40000]
set xtics (4096, 8192, 16384, 32768) nomirror
set yrange [0:14]
set ytics 0, 2 format "%gx" nomirror
set xlabel "n"
set grid ytics linecolor "gray80"
set border 3
set key top left reverse Left
set arrow from graph 0, first 1 to graph 1, first 1 nohead dashtype 2

wanted(name) = strcol("routine") eq name && strcol("memory") eq "pageable" && column("n") >= 4096
ratio(name, peer) = wanted(name) ? column(peer) / column("ms") : NaN
set datafile missing NaN

set multiplot layout 1,2
do for [name in "potrf getrf"] {
  set title sprintf("d%s: cuSOLVER's time over Tilery's", name)
  plot ARG1 using "n":(ratio(name, "plain_ms")) with linespoints pointtype 7 linewidth 2 linecolor "#999999" \
         title "with cudaMemcpy", \
       ARG1 using "n":(ratio(name, "peer_ms")) with linespoints pointtype 7 linewidth 2 linecolor "#0072b2" \
         title "with copy threads"
}
