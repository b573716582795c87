# Stands in for the project when `make wheel` packs what build/ already holds.
cmake_minimum_required(VERSION 3.22)
project(HayforkPrebuilt LANGUAGES NONE)
install(SCRIPT "${PROJECT_SOURCE_DIR}/../../build/cmake_install.cmake" COMPONENT python)
