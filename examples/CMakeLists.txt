# tests/programs_test.cpp checks what they print.
foreach(example solve.c chain.cpp gaussian_process.cpp heat.cpp boundary_elements.cpp least_squares.cpp)
  cmake_path(GET example STEM name)
  add_executable(example-${name} ${example})
  target_link_libraries(example-${name} PRIVATE Tilery::tilery)
endforeach()
