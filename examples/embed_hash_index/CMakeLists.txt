cmake_minimum_required(VERSION 3.22)
project(EmbedHashIndex LANGUAGES CXX)

find_package(Hayfork 0.1 REQUIRED)
add_executable(embed_hash_index main.cc)
target_link_libraries(embed_hash_index PRIVATE Hayfork::hayfork)
