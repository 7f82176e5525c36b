# Builds StarPU 1.4.7 with our patches as the static library `starpu`. It is linked with hidden symbols, so it cannot
# clash with a StarPU that the application loads.
include(ExternalProject)
include(ProcessorCount)

set(starpu_root ${PROJECT_BINARY_DIR}/starpu)
set(starpu_tarball ${starpu_root}/starpu-1.4.7.tar.gz)
file(MAKE_DIRECTORY ${starpu_root}/source/include ${starpu_root}/source/mpi/include ${starpu_root}/build/include)
if(NOT EXISTS ${starpu_tarball})
  message(STATUS "Fetching StarPU 1.4.7")
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/fetch-starpu ${starpu_tarball} COMMAND_ERROR_IS_FATAL ANY)
endif()

# The limits default to what the build machine has, so they are all given.
set(starpu_options --quiet --enable-static --disable-shared --with-pic --enable-fast --enable-blas-lib=none
    --enable-maxcpus=256 --enable-maxnumanodes=8 --enable-maxnodes=16 CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} "CFLAGS=-O2 -w")
foreach(feature opencl hip fortran build-doc build-examples build-tests starpufft starpupy socl openmp mlr fxt glpk
                hdf5 papi starpurm parallel-worker prof-tool)
  list(APPEND starpu_options --disable-${feature})
endforeach()
if(TILERY_CUDA)
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH cuda_root)
  list(APPEND starpu_options --enable-cuda --enable-maxcudadev=8 --with-cuda-dir=${cuda_root}
       --with-cuda-lib-dir=${CUDAToolkit_LIBRARY_DIR}
       ac_cv_lib_cusparse_cusparseCreate=no ac_cv_lib_cusolver_cusolverDnCreate=no)
else()
  list(APPEND starpu_options --disable-cuda)
endif()
set(starpu_library ${starpu_root}/build/src/.libs/libstarpu-1.4.a)
set(starpu_mpi_library ${starpu_root}/build/libstarpumpi-weak.a)
ProcessorCount(jobs)
if(TILERY_MPI)
  list(APPEND starpu_options --enable-mpi --with-mpicc=${MPI_C_COMPILER})
  # With weak references to MPI, only a program that links MPI itself ever loads it.
  set(starpu_mpi_building COMMAND make -j${jobs} -C mpi/src
      COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=MPI*_* --weaken-symbol=ompi_*
              mpi/src/.libs/libstarpumpi-1.4.a ${starpu_mpi_library})
else()
  list(APPEND starpu_options --disable-mpi)
endif()

# The patches' hash is part of the first step, so a changed patch starts the build again from the tarball.
file(GLOB starpu_patches CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/starpu-patches/*.patch)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${starpu_patches})
foreach(patch ${starpu_patches})
  file(SHA1 ${patch} hash)
  list(APPEND starpu_patching COMMAND ${CMAKE_COMMAND} -E env PATCH_SHA1=${hash} patch --quiet -d <SOURCE_DIR> -p1 -i ${patch})
endforeach()

ExternalProject_Add(starpu_build
  PREFIX ${starpu_root}
  SOURCE_DIR ${starpu_root}/source
  BINARY_DIR ${starpu_root}/build
  DOWNLOAD_COMMAND tar -xf ${starpu_tarball} -C <SOURCE_DIR> --strip-components=1 ${starpu_patching}
  CONFIGURE_COMMAND <SOURCE_DIR>/configure ${starpu_options}
  BUILD_COMMAND make -j${jobs} -C src ${starpu_mpi_building}
  INSTALL_COMMAND ""
  BUILD_BYPRODUCTS ${starpu_library} ${starpu_mpi_library}
  LOG_CONFIGURE ON LOG_BUILD ON LOG_OUTPUT_ON_FAILURE ON)

add_library(starpu STATIC IMPORTED)
add_dependencies(starpu starpu_build)
set_target_properties(starpu PROPERTIES IMPORTED_LOCATION ${starpu_library})
target_include_directories(starpu INTERFACE ${starpu_root}/source/include ${starpu_root}/build/include)
target_link_libraries(starpu INTERFACE PkgConfig::hwloc Threads::Threads ${CMAKE_DL_LIBS})

if(TILERY_MPI)
  add_library(starpu_mpi STATIC IMPORTED)
  set_target_properties(starpu_mpi PROPERTIES IMPORTED_LOCATION ${starpu_mpi_library})
  target_include_directories(starpu_mpi INTERFACE ${starpu_root}/source/mpi/include ${MPI_C_INCLUDE_DIRS})
  target_link_libraries(starpu_mpi INTERFACE starpu)
endif()
