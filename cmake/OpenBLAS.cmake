# Finds the library's private OpenBLAS as the target `openblas`. It is static and hidden, so the application's copy
# keeps its thread count; serial, so loading Tilery starts no thread; and has 64-bit integers, for any leading dimension.
find_library(TILERY_OPENBLAS_LIBRARY libopenblas64.a PATH_SUFFIXES openblas64-serial REQUIRED
             DOC "A static, single-threaded OpenBLAS with 64-bit integers and DYNAMIC_ARCH")
find_path(TILERY_OPENBLAS_INCLUDE_DIR openblas64-serial/cblas.h)
find_path(TILERY_CBLAS_DIR cblas.h HINTS ${TILERY_OPENBLAS_INCLUDE_DIR}/openblas64-serial REQUIRED
          DOC "The folder of that OpenBLAS's cblas.h")

add_library(openblas STATIC IMPORTED)
set_target_properties(openblas PROPERTIES IMPORTED_LOCATION ${TILERY_OPENBLAS_LIBRARY})
target_include_directories(openblas INTERFACE ${TILERY_CBLAS_DIR})
# codelets/blas.cpp locks the table of work buffers, and chooses the kernels.
target_link_options(openblas INTERFACE LINKER:--wrap=blas_memory_alloc,--wrap=blas_memory_free,--wrap=getenv)
