# Defines one static library for each layer of src/, and `hayfork`, which is the top one.

# Lists the sources under a folder. x_test.cc is a test of x.cc, and is left out.
function(hayfork_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cc")
  list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

set(common_libraries hayfork::arrow fmt::fmt nlohmann_json::nlohmann_json PkgConfig::utf8proc
  Threads::Threads)
# What all layers have together, for the shared library and for the build with sanitizers.
set(library_sources "")
set(library_objects "")
set(library_dependencies ${common_libraries})

# Adds a layer that is built from FOLDERS, lies ON other layers, and LINKS other people's libraries.
# A layer that includes DuckDB's internal headers is HIDDEN, so that its copies of their inline
# functions never take the place of the library's own.
function(hayfork_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "HIDDEN" "" "FOLDERS;ON;LINKS")
  set(sources "")
  foreach(folder IN LISTS layer_FOLDERS)
    hayfork_sources(found ${folder})
    list(APPEND sources ${found})
  endforeach()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC include PRIVATE src)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_link_libraries(${name}
    PUBLIC hayfork::arrow PRIVATE ${layer_ON} ${layer_LINKS} ${common_libraries})
  if(layer_HIDDEN)
    target_compile_definitions(${name} PRIVATE NDEBUG)
    set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  elseif(layer_ON)
    target_precompile_headers(${name} REUSE_FROM hayfork_core)
  else()
    target_precompile_headers(${name} PRIVATE ${common_headers})
  endif()
  hayfork_compile_by_folder(${name})

  # A static library may leave any symbol undefined. This link fails if the layer uses a higher one,
  # or a library that it has not named.
  if(HAYFORK_BUILD_TESTS AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize")
    add_library(${name}_alone MODULE $<TARGET_OBJECTS:${name}>)
    target_link_libraries(${name}_alone PRIVATE ${layer_ON} ${layer_LINKS} ${common_libraries})
    target_link_options(${name}_alone PRIVATE LINKER:--no-undefined)
    set_target_properties(${name}_alone PROPERTIES LINKER_LANGUAGE CXX
      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/layers")
  endif()

  set(library_sources ${library_sources} ${sources} PARENT_SCOPE)
  set(library_objects ${library_objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
  set(library_dependencies ${library_dependencies} ${layer_LINKS} PARENT_SCOPE)
endfunction()

hayfork_add_layer(hayfork_core FOLDERS src/core LINKS OpenSSL::SSL)
hayfork_add_layer(hayfork_format FOLDERS src/format ON hayfork_core)
hayfork_add_layer(hayfork_stores FOLDERS src/stores ON hayfork_core LINKS "${ROCKSDB_LIBRARY}")
hayfork_add_layer(hayfork_catalog FOLDERS src/catalog ON hayfork_stores)
hayfork_add_layer(hayfork_duckdb HIDDEN FOLDERS src/duckdb ON hayfork_stores LINKS duckdb_api)
hayfork_add_layer(hayfork_sql FOLDERS src/sql ON hayfork_duckdb hayfork_catalog)
hayfork_add_layer(hayfork_pod FOLDERS src/pod ON hayfork_sql LINKS yaml-cpp)
hayfork_add_layer(hayfork FOLDERS src/engine ON hayfork_pod hayfork_format)
add_library(Hayfork::hayfork ALIAS hayfork)

set_source_files_properties(src/core/base/version.cc PROPERTIES
  COMPILE_DEFINITIONS HAYFORK_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
