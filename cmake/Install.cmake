# `cmake --install`: the program, the headers, a shared library, and what find_package(Hayfork) reads.
# DuckDB, and an Arrow that came from pyarrow, are copied into lib/hayfork and include/hayfork/arrow,
# so that nothing installed leads back to the checkout.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(private_libraries "${CMAKE_INSTALL_LIBDIR}/hayfork")
set(private_headers "${CMAKE_INSTALL_INCLUDEDIR}/hayfork/arrow")
set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Hayfork")

# From the layers' objects. It spares its users every dependency but Arrow.
add_library(hayfork_shared SHARED ${library_objects})
target_link_libraries(hayfork_shared PRIVATE ${library_dependencies})
target_link_options(hayfork_shared PRIVATE LINKER:--no-undefined
  "LINKER:--version-script,${PROJECT_SOURCE_DIR}/cmake/exports.map")
set_target_properties(hayfork_shared PROPERTIES
  OUTPUT_NAME hayfork EXPORT_NAME hayfork LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" INSTALL_RPATH "$ORIGIN/hayfork")
target_compile_features(hayfork_shared INTERFACE cxx_std_20)

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY "${CMAKE_INSTALL_FULL_BINDIR}"
           OUTPUT_VARIABLE bin_to_lib)
set_target_properties(hayfork_program PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}/hayfork")

install(TARGETS hayfork_program)
if(HAYFORK_BUILD_SERVER)
  set_target_properties(hayfork_server PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}/hayfork")
  install(TARGETS hayfork_server)
endif()
install(TARGETS hayfork_shared EXPORT Hayfork INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT Hayfork NAMESPACE Hayfork:: FILE HayforkTargets.cmake DESTINATION "${config_dir}")
install(DIRECTORY include/hayfork TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(FILES "${DUCKDB_LIBRARY}" DESTINATION "${private_libraries}")
install(FILES "${duckdb_root}/LICENSE" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licenses/duckdb")

if(HAYFORK_PYARROW_DIR)
  get_target_property(arrow_libraries hayfork::arrow INTERFACE_LINK_LIBRARIES)
  if(HAYFORK_BUILD_SERVER)
    list(APPEND arrow_libraries "${HAYFORK_PYARROW_DIR}/libarrow_flight.so.2700")
  endif()
  file(GLOB arrow_licenses "${HAYFORK_PYARROW_DIR}-*.dist-info/licenses/*")
  install(FILES ${arrow_libraries} DESTINATION "${private_libraries}")
  install(DIRECTORY "${HAYFORK_PYARROW_DIR}/include/" DESTINATION "${private_headers}")
  install(FILES ${arrow_licenses} DESTINATION "${CMAKE_INSTALL_DOCDIR}/licenses/arrow")
endif()

configure_package_config_file(cmake/HayforkConfig.cmake.in HayforkConfig.cmake
  INSTALL_DESTINATION "${config_dir}" PATH_VARS private_libraries private_headers)
write_basic_package_version_file(HayforkConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/HayforkConfig.cmake"
              "${PROJECT_BINARY_DIR}/HayforkConfigVersion.cmake" DESTINATION "${config_dir}")
