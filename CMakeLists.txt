cmake_minimum_required(VERSION 3.25)
set(parent_has_cxx ${CMAKE_CXX_COMPILER_LOADED})
project(Tilery VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)  # for this folder alone, so a project that includes ours keeps its own
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most files take longer to parse their headers than to compile, so they are compiled, and linted, several at a time.
option(TILERY_UNITY "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD ${TILERY_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")

set(TILERY_SANITIZE "" CACHE STRING "Sanitizers for a build without CUDA, such as address,undefined")
if(TILERY_SANITIZE)
  add_compile_options(-fsanitize=${TILERY_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${TILERY_SANITIZE})
endif()

include(CheckLanguage)
check_language(CUDA)
include(CMakeDependentOption)
cmake_dependent_option(TILERY_CUDA "Build the GPU codelets" ON CMAKE_CUDA_COMPILER OFF)
if(TILERY_CUDA)
  # Machine code for Hopper, and PTX from which the driver makes code for every other card.
  set(CMAKE_CUDA_ARCHITECTURES "90a-real;75-virtual" CACHE STRING "The GPUs to compile for")
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_EXTENSIONS OFF)
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # which CMake knows only from 3.25.2
  find_package(CUDAToolkit 12.4 REQUIRED)
endif()

find_package(MPI COMPONENTS C)
cmake_dependent_option(TILERY_MPI "Build distributed matrices" ON "MPI_C_FOUND;NOT SKBUILD" OFF)
add_compile_definitions(OMPI_SKIP_MPICXX)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2)
include(cmake/StarPU.cmake)
include(cmake/OpenBLAS.cmake)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp codelets/*.cpp algorithms/routines/*.cpp interfaces/c/*.cpp)
if(TILERY_CUDA)
  file(GLOB kernels CONFIGURE_DEPENDS codelets/cuda/*.cu)
  list(FILTER sources EXCLUDE REGEX "runtime/no_gpu.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "runtime/(gpu|cuda_worker|tile_pool|copy_threads).cpp$")
endif()

list(FILTER sources EXCLUDE REGEX "runtime/(no_)?mpi.cpp$")
if(TILERY_MPI)
  list(APPEND sources runtime/mpi.cpp)
else()
  list(APPEND sources runtime/no_mpi.cpp)
endif()

# The fault tests link these too.
add_library(tilery-objects OBJECT ${sources} ${kernels})
set_target_properties(tilery-objects PROPERTIES UNITY_BUILD_MODE GROUP POSITION_INDEPENDENT_CODE ON
                                                CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
foreach(folder runtime codelets algorithms)
  set(group ${sources})
  list(FILTER group INCLUDE REGEX "/${folder}/(routines/)?[^/]*$")
  set_source_files_properties(${group} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_include_directories(tilery-objects PUBLIC include .)
target_compile_options(tilery-objects PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)  # no vector leaves a function
target_compile_definitions(tilery-objects PRIVATE TILERY_CUDA=$<IF:$<BOOL:${TILERY_CUDA}>,true,false>)
target_link_libraries(tilery-objects PUBLIC $<TARGET_NAME_IF_EXISTS:starpu_mpi> starpu openblas fmt::fmt-header-only)

add_library(tilery SHARED)
add_library(Tilery::tilery ALIAS tilery)
set_target_properties(tilery PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
if(PROJECT_IS_TOP_LEVEL OR parent_has_cxx)  # CMake refuses this to a C project that includes ours
  target_compile_features(tilery PUBLIC cxx_std_20)
endif()
target_include_directories(tilery PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(tilery PRIVATE tilery-objects)
# Worker threads outlive a dlclose, so the library stays loaded.
target_link_options(tilery PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map,-z,nodelete,-z,defs)
if(TILERY_CUDA)
  target_compile_options(tilery-objects PRIVATE
                         "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Werror=all-warnings>")
  target_link_libraries(tilery-objects PUBLIC CUDA::cudart_static)
  # To load cuBLAS from where it was.
  set_target_properties(tilery PROPERTIES BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR} INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()

include(cmake/Licences.cmake)
option(TILERY_PYTHON "Build the Python module" OFF)
if(TILERY_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  add_subdirectory(interfaces/python)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  add_subdirectory(interfaces/lapack)
  add_subdirectory(interfaces/fortran)
  find_package(CLI11 REQUIRED)
  add_subdirectory(interfaces/cli)

  # The system's OpenBLAS: the benchmark's peer, and the tests' reference.
  pkg_check_modules(system_lapack REQUIRED IMPORTED_TARGET openblas)
  add_library(system_lapack INTERFACE)
  target_link_libraries(system_lapack INTERFACE PkgConfig::system_lapack lapacke)
  add_subdirectory(bench)

  include(GNUInstallDirs)
  include(cmake/Install.cmake)

  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
