# Test code is compiled without optimisation, which takes a third of the time.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(hayfork_test_support STATIC ${support_sources})
target_include_directories(hayfork_test_support PUBLIC .)
target_link_libraries(hayfork_test_support PUBLIC hayfork_internal GTest::gmock GTest::gtest)
target_precompile_headers(hayfork_test_support PRIVATE ${common_headers} <gmock/gmock.h> <gtest/gtest.h>)

function(hayfork_add_test name program)
  add_executable(${program} ${ARGN})
  target_link_libraries(${program} PRIVATE hayfork_test_support GTest::gtest_main)
  target_precompile_headers(${program} REUSE_FROM hayfork_test_support)
  add_test(NAME ${name} COMMAND ${program} --gtest_brief=1 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS ../src/*_test.cc)
set(thread_sources ${unit_sources})
list(FILTER unit_sources EXCLUDE REGEX "_thread_test\\.cc$")
list(FILTER thread_sources INCLUDE REGEX "_thread_test\\.cc$")

hayfork_add_test(unit hayfork_unit_tests ${unit_sources})
if(thread_sources)
hayfork_add_test(threads hayfork_thread_tests ${thread_sources})
endif()
