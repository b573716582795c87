# Defines duckdb_api: DuckDB's C++ API, compiled here, over its shared library.
# DUCKDB_ROOT is a folder made by scripts/fetch_duckdb.py, or a DuckDB source tree after `make`.

if(NOT DUCKDB_ROOT)
  set(DUCKDB_ROOT "$ENV{DUCKDB_ROOT}")
endif()
if(NOT DUCKDB_ROOT AND HAYFORK_FETCH_DUCKDB)
  set(DUCKDB_ROOT "${PROJECT_BINARY_DIR}/duckdb")
  if(NOT EXISTS "${DUCKDB_ROOT}/lib/libduckdb.so" OR NOT EXISTS "${DUCKDB_ROOT}/include/duckdb.hpp")
    execute_process(
      COMMAND "${HAYFORK_PYTHON}" "${PROJECT_SOURCE_DIR}/scripts/fetch_duckdb.py" "${DUCKDB_ROOT}"
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
endif()
if(NOT DUCKDB_ROOT)
  set(DUCKDB_ROOT "${PROJECT_SOURCE_DIR}/.deps/duckdb")
endif()
file(REAL_PATH "${DUCKDB_ROOT}" duckdb_root)

find_library(DUCKDB_LIBRARY duckdb PATHS "${duckdb_root}" PATH_SUFFIXES lib build/release/src
             NO_DEFAULT_PATH)
find_path(DUCKDB_C_HEADERS duckdb_v2.h PATHS "${duckdb_root}" PATH_SUFFIXES include src/include
          NO_DEFAULT_PATH)
find_path(DUCKDB_CXX_HEADERS duckdb_cpp.hpp PATHS "${duckdb_root}" PATH_SUFFIXES include tools/cpp
          NO_DEFAULT_PATH)
find_file(DUCKDB_CXX_SOURCE duckdb_cpp.cpp PATHS "${duckdb_root}" PATH_SUFFIXES src tools/cpp
          NO_DEFAULT_PATH)
if(NOT (DUCKDB_LIBRARY AND EXISTS "${DUCKDB_C_HEADERS}/duckdb.hpp" AND DUCKDB_CXX_HEADERS AND DUCKDB_CXX_SOURCE))
  message(FATAL_ERROR "DuckDB 2.0.0 was not found in ${DUCKDB_ROOT}. Run `make setup`, or set DUCKDB_ROOT.")
endif()

add_library(duckdb_api STATIC "${DUCKDB_CXX_SOURCE}")
target_include_directories(duckdb_api SYSTEM PUBLIC "${DUCKDB_C_HEADERS}" "${DUCKDB_CXX_HEADERS}")
target_link_libraries(duckdb_api PUBLIC "${DUCKDB_LIBRARY}")
