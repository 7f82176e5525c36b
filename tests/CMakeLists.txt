find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(tilery-tests ${test_sources})
set_target_properties(tilery-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 7)
target_compile_options(tilery-tests PRIVATE -O1)  # the time goes to compiling them, not to running them
target_compile_definitions(tilery-tests PRIVATE TILERY_CUDA=$<BOOL:${TILERY_CUDA}>)
target_link_libraries(tilery-tests PRIVATE tilery-files system_lapack GTest::gmock GTest::gtest_main
                                           nlohmann_json::nlohmann_json)
if(TILERY_CUDA)
  target_link_libraries(tilery-tests PRIVATE CUDA::cudart_static)
endif()
add_dependencies(tilery-tests tilery-cli tilery-bench tilery_lapack)

add_test(NAME all COMMAND tilery-tests --gtest_brief=1)

# Two host memories, the second of them small, give real transfers and eviction without a GPU.
add_test(NAME two-memory-nodes COMMAND tilery-tests --gtest_brief=1 --gtest_filter=*Cpu*:TwoNodes.*)
set_tests_properties(two-memory-nodes PROPERTIES ENVIRONMENT
  "STARPU_USE_NUMA=1;HWLOC_SYNTHETIC=pack:2 [numa(memory=4GB)] core:1 pu:1;STARPU_LIMIT_CPU_NUMA_1_MEM=16")
if(NOT TILERY_SANITIZE)  # a program would need the sanitizers too
  add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
  add_test(NAME lapack-suites COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lapack_suites.sh $<TARGET_FILE:tilery_lapack>)
endif()
if(TILERY_PYTHON)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endif()
set_tests_properties(all two-memory-nodes PROPERTIES TIMEOUT 900)
if(TILERY_CUDA)
  set_tests_properties(all PROPERTIES RUN_SERIAL ON)  # some fill the GPU, or measure what is free
endif()
