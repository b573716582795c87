cmake_minimum_required(VERSION 3.22)
project(Hayfork VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()

# Programs too, so that they can use the library's precompiled header.
add_compile_options(-fPIC)

option(HAYFORK_BUILD_FUZZER "Link the fuzz targets with libFuzzer, which needs clang" OFF)
option(HAYFORK_BUILD_PYTHON "Build the Python package, for HAYFORK_PYTHON" OFF)
option(HAYFORK_BUILD_SERVER "Build the program behind `hayfork serve`" ${PROJECT_IS_TOP_LEVEL})
option(HAYFORK_BUILD_TESTS "Build the tests and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HAYFORK_FETCH_DUCKDB "Without DUCKDB_ROOT, fetch DuckDB into the build folder" OFF)
option(HAYFORK_INSTALL "Build the shared library, and offer cmake --install" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Arrow.cmake)
include(cmake/SystemPackages.cmake)
include(cmake/DuckDB.cmake)

# GCC 12 reports overlaps and overflows inside std::string and std::variant that cannot happen.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
  "$<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>")
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
endif()

# Compiles each folder of a target's sources as one unit, which takes a third of the time. Names in
# unnamed namespaces must therefore differ within a folder.
function(hayfork_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

set(common_headers <algorithm> <atomic> <functional> <map> <memory> <mutex> <optional> <span>
  <string> <unordered_map> <variant> <vector> <arrow/api.h> <fmt/format.h>)
include(cmake/Layers.cmake)
hayfork_sources(program_sources src/cli)

# For the project's own programs, which may include from src/.
add_library(hayfork_internal INTERFACE)
target_include_directories(hayfork_internal INTERFACE src)
target_link_libraries(hayfork_internal INTERFACE
  hayfork fmt::fmt nlohmann_json::nlohmann_json PkgConfig::utf8proc Threads::Threads)

add_executable(hayfork_program ${program_sources})
set_target_properties(hayfork_program PROPERTIES OUTPUT_NAME hayfork)
target_link_libraries(hayfork_program PRIVATE hayfork_internal PkgConfig::libedit)
target_precompile_headers(hayfork_program REUSE_FROM hayfork_core)
hayfork_compile_by_folder(hayfork_program)
# Parsing the command line gains nothing from optimisation, and compiles far faster without.
set_source_files_properties(src/cli/main.cc PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

# `hayfork serve` hands over to this program, which alone loads Flight.
if(HAYFORK_BUILD_SERVER)
  file(GLOB_RECURSE server_sources CONFIGURE_DEPENDS src/server/*.cc)
  add_executable(hayfork_server ${server_sources})
  set_target_properties(hayfork_server PROPERTIES OUTPUT_NAME hayfork-serve)
  target_link_libraries(hayfork_server PRIVATE hayfork_internal hayfork::flight OpenSSL::SSL)
  target_precompile_headers(hayfork_server REUSE_FROM hayfork_core)
  hayfork_compile_by_folder(hayfork_server)
endif()

if(HAYFORK_INSTALL)
  include(cmake/Install.cmake)
endif()

if(HAYFORK_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(HAYFORK_BUILD_TESTS)
  find_package(GTest QUIET)
  # GoogleMock is packaged apart, so GoogleTest may be found without it.
  if(TARGET GTest::gmock)
    enable_testing()
    # The library once more, under ASan and UBSan. The tests' own objects serve both, since compiling
    # them again would take as long as this does.
    set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
    add_library(hayfork_asan OBJECT EXCLUDE_FROM_ALL ${library_sources})
    target_include_directories(hayfork_asan PRIVATE include src)
    target_link_libraries(hayfork_asan PRIVATE ${library_dependencies})
    target_compile_options(hayfork_asan PRIVATE -O0 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
    set_target_properties(hayfork_asan PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_precompile_headers(hayfork_asan PRIVATE ${common_headers})
    hayfork_compile_by_folder(hayfork_asan)
    set_target_properties(hayfork_asan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    add_subdirectory(tests)
  endif()
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
