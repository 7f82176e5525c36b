find_package(nlohmann_json REQUIRED)

add_executable(tilery-cli dense.cpp main.cpp matrix_market.cpp solve.cpp)
set_target_properties(tilery-cli PROPERTIES OUTPUT_NAME tilery)
target_include_directories(tilery-cli PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tilery-cli PRIVATE TILERY_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilery-cli PRIVATE tilery CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt-header-only)
