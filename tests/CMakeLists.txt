find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

# The time goes to compiling the tests, not to running them. The sanitizers are there for the product.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)
if(TILERY_SANITIZE)
  add_compile_options(-O0 -g0 -fno-sanitize=all)
endif()

add_library(test-setups STATIC setups.cpp)
target_include_directories(test-setups PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(test-setups SYSTEM PUBLIC ${system_lapack_INCLUDE_DIRS})
target_compile_definitions(test-setups PUBLIC TILERY_CUDA=$<BOOL:${TILERY_CUDA}> TILERY_MPI=$<BOOL:${TILERY_MPI}>)
target_link_libraries(test-setups PUBLIC GTest::gmock $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
add_library(test-checks STATIC checks.cpp)
target_link_libraries(test-checks PUBLIC test-setups system_lapack tilery)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER test_sources EXCLUDE REGEX "/(checks|setups).cpp$")
add_executable(tilery-tests ${test_sources})
set_target_properties(tilery-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 7)
target_link_libraries(tilery-tests PRIVATE test-checks tilery-files GTest::gtest_main nlohmann_json::nlohmann_json)
add_dependencies(tilery-tests tilery-cli tilery-bench tilery_lapack)

add_test(NAME all COMMAND tilery-tests --gtest_brief=1)

# The library's own objects, with the linker routing their allocations and launches through tests/faults/injection.cpp.
# They bring their own OpenBLAS, so this program cannot call the system's.
add_executable(tilery-fault-tests faults/injection.cpp faults/faults_test.cpp)
target_link_libraries(tilery-fault-tests PRIVATE tilery-objects test-setups GTest::gtest_main)
target_link_options(tilery-fault-tests PRIVATE LINKER:--wrap=calloc,--wrap=starpu_init,--exclude-libs,ALL)
if(TILERY_CUDA)
  target_sources(tilery-fault-tests PRIVATE faults/cuda_injection.cu)
  foreach(function cudaMalloc cudaMallocHost cudaMallocFromPoolAsync cudaLaunchKernelExC cudaMemcpyAsync
                   cudaMemcpy2DAsync cudaMemsetAsync dlsym)
    target_link_options(tilery-fault-tests PRIVATE LINKER:--wrap=${function})
  endforeach()
endif()
add_test(NAME faults COMMAND tilery-fault-tests --gtest_brief=1)

if(TILERY_MPI)
  add_executable(tilery-distributed-tests distributed/distributed_test.cpp)
  target_link_libraries(tilery-distributed-tests PRIVATE test-checks MPI::MPI_C)
  set(counts 1 2 3 4 6)
  if(TILERY_SANITIZE)
    set(counts 4)
  endif()
  foreach(ranks ${counts})
    add_test(NAME ranks-${ranks} COMMAND ${MPIEXEC_EXECUTABLE} --oversubscribe --allow-run-as-root --bind-to none
                                         -n ${ranks} $<TARGET_FILE:tilery-distributed-tests> --gtest_brief=1)
    # Open MPI does not free all of its own memory.
    set_tests_properties(ranks-${ranks} PROPERTIES TIMEOUT 600 ENVIRONMENT "OPENBLAS_NUM_THREADS=1;LSAN_OPTIONS=detect_leaks=0")
  endforeach()
endif()

# Two host memories, the second of them small, give real transfers and eviction without a GPU.
add_test(NAME two-memory-nodes COMMAND tilery-tests --gtest_brief=1 --gtest_filter=*/dCpu.*:OnCpus.*:TwoNodes.*)
set_tests_properties(two-memory-nodes PROPERTIES ENVIRONMENT
  "STARPU_USE_NUMA=1;HWLOC_SYNTHETIC=pack:2 [numa(memory=4GB)] core:1 pu:1;STARPU_LIMIT_CPU_NUMA_1_MEM=16")
if(NOT TILERY_SANITIZE)  # a program would need the sanitizers too
  add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
  add_test(NAME lapack-suites COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lapack_suites.sh $<TARGET_FILE:tilery_lapack>)
  set_tests_properties(lapack-suites PROPERTIES COST 100)  # the longest starts first
endif()
if(TILERY_PYTHON)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endif()
set_tests_properties(all faults two-memory-nodes PROPERTIES TIMEOUT 900)
if(TILERY_SANITIZE)  # a single complex and a double real type reach all the code, in half the time
  set_tests_properties(all PROPERTIES ENVIRONMENT "GTEST_FILTER=-*/sCpu.*:*/zCpu.*")
endif()
