# Test code is compiled without optimisation, which takes a third of the time.
if(NOT HAYFORK_BUILD_FUZZER)
  add_compile_options(-O0)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(hayfork_test_support STATIC ${support_sources})
target_include_directories(hayfork_test_support PUBLIC .)
target_link_libraries(hayfork_test_support PUBLIC hayfork_internal GTest::gmock GTest::gtest)
target_precompile_headers(hayfork_test_support PRIVATE ${common_headers} <gmock/gmock.h> <gtest/gtest.h>)
hayfork_compile_by_folder(hayfork_test_support)

add_custom_target(hayfork_asan_tests)

function(hayfork_add_test name program)
  set(objects ${program}_objects)
  add_library(${objects} OBJECT ${ARGN})
  target_link_libraries(${objects} PUBLIC hayfork_test_support GTest::gtest_main)
  target_precompile_headers(${objects} REUSE_FROM hayfork_test_support)
  hayfork_compile_by_folder(${objects})

  add_executable(${program})
  target_link_libraries(${program} PRIVATE ${objects})
  add_test(NAME ${name} COMMAND ${program} --gtest_brief=1 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

  # The sanitized objects come first, so that their copies of inline functions are the ones kept.
  add_executable(${program}_asan EXCLUDE_FROM_ALL $<TARGET_OBJECTS:hayfork_asan>)
  target_link_libraries(${program}_asan PRIVATE ${objects})
  target_link_options(${program}_asan PRIVATE ${sanitizers})
  add_dependencies(hayfork_asan_tests ${program}_asan)
  add_test(NAME ${name}_asan CONFIGURATIONS Sanitized COMMAND ${program}_asan --gtest_brief=1
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*_test.cc")
set(thread_sources ${unit_sources})
list(FILTER unit_sources EXCLUDE REGEX "_thread_test\\.cc$")
list(FILTER thread_sources INCLUDE REGEX "_thread_test\\.cc$")

hayfork_add_test(unit hayfork_unit_tests ${unit_sources})
hayfork_add_test(threads hayfork_thread_tests ${thread_sources})

file(GLOB corpus_sources CONFIGURE_DEPENDS corpus/*.cc)
hayfork_add_test(corpus hayfork_corpus_tests ${corpus_sources})
set_source_files_properties(corpus/corpus_test.cc PROPERTIES
  COMPILE_DEFINITIONS HAYFORK_CORPUS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

file(GLOB property_sources CONFIGURE_DEPENDS property/*.cc)
hayfork_add_test(property hayfork_property_tests ${property_sources})
target_link_libraries(hayfork_property_tests_objects PUBLIC duckdb_api)

add_executable(hayfork_translator_probe grammar/translator_probe.cc)
target_link_libraries(hayfork_translator_probe PRIVATE hayfork_test_support)
target_precompile_headers(hayfork_translator_probe REUSE_FROM hayfork_test_support)

file(GLOB durable_sources CONFIGURE_DEPENDS durable/*.cc)
hayfork_add_test(durable hayfork_durable_tests ${durable_sources})

if(HAYFORK_BUILD_SERVER)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cc)
  list(FILTER fuzz_sources EXCLUDE REGEX "_(main|test)\\.cc$")
  list(APPEND fuzz_sources "${CMAKE_CURRENT_SOURCE_DIR}/property/oracle.cc")
  foreach(source outcome flight/bound_rows flight/catalog_commands flight/messages)
    list(APPEND fuzz_sources "${PROJECT_SOURCE_DIR}/src/server/${source}.cc")
  endforeach()
  hayfork_add_test(seeds hayfork_seed_tests ${fuzz_sources} "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds_test.cc")
  target_link_libraries(hayfork_seed_tests_objects PUBLIC duckdb_api hayfork::flight)

  if(HAYFORK_BUILD_FUZZER)
    add_executable(hayfork_fuzzer fuzz/libfuzzer_main.cc)
    target_link_libraries(hayfork_fuzzer PRIVATE hayfork_seed_tests_objects -fsanitize=fuzzer)
  endif()
endif()
