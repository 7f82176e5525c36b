execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The build folder gets a whole package too, for the tests.
set(package ${PROJECT_BINARY_DIR}/python/tilery)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilery tilery/*.py)
foreach(module IN LISTS modules)
  configure_file(tilery/${module} ${package}/${module} COPYONLY)
endforeach()

set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS core.cpp)
target_link_libraries(_core PRIVATE tilery)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)

install(TARGETS _core tilery DESTINATION tilery COMPONENT python EXCLUDE_FROM_ALL)
install_licences(tilery/licences COMPONENT python EXCLUDE_FROM_ALL)
