find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_library(TILERY_CSV_LIBRARY libcsv.a REQUIRED)

# The tests read matrices with these too.
add_library(tilery-files OBJECT csv.cpp dense.cpp formats.cpp matrix_market.cpp npy.cpp progress.cpp streams.cpp words.cpp)
target_include_directories(tilery-files PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tilery-files PUBLIC tilery fmt::fmt-header-only ZLIB::ZLIB ${TILERY_CSV_LIBRARY})

add_executable(tilery-cli cluster.cpp factor.cpp main.cpp report.cpp solve.cpp)
set_target_properties(tilery-cli PROPERTIES OUTPUT_NAME tilery)
target_compile_definitions(tilery-cli PRIVATE TILERY_VERSION="${PROJECT_VERSION}" TILERY_MPI=$<BOOL:${TILERY_MPI}>)
target_link_libraries(tilery-cli PRIVATE tilery-files CLI11::CLI11 nlohmann_json::nlohmann_json
                                         $<$<BOOL:${TILERY_MPI}>:MPI::MPI_C>)
