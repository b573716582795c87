# Only the benchmarks need the peers, so the project configures without them.
find_package(Boost 1.81 CONFIG QUIET)
find_package(absl CONFIG QUIET)
find_package(SQLite3 QUIET)

if(NOT (Boost_FOUND AND absl_FOUND AND SQLite3_FOUND))
  add_custom_target(hayfork_bench
    COMMAND "${CMAKE_COMMAND}" -E echo
            "The benchmarks need Boost 1.81 or later, Abseil and SQLite. Run: make bench"
    COMMAND "${CMAKE_COMMAND}" -E false
    VERBATIM)
  return()
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS *.cc)
add_executable(hayfork_bench ${bench_sources})
target_link_libraries(hayfork_bench PRIVATE
  hayfork_internal Boost::headers absl::flat_hash_map SQLite::SQLite3)
target_precompile_headers(hayfork_bench REUSE_FROM hayfork_core)
hayfork_compile_by_folder(hayfork_bench)
