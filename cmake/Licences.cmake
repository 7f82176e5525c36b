# StarPU and OpenBLAS are inside the library, so every package of it carries their licences, and our patches.
set(TILERY_OPENBLAS_LICENCE /usr/share/doc/libopenblas64-serial-dev/copyright CACHE FILEPATH "That OpenBLAS's licence")

function(install_licences folder)
  install(FILES ${starpu_root}/source/COPYING.LGPL ${starpu_patches} DESTINATION ${folder}/starpu ${ARGN})
  install(FILES ${TILERY_OPENBLAS_LICENCE} DESTINATION ${folder}/openblas OPTIONAL ${ARGN})
endfunction()
