cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(kestrelfft REQUIRED)
# Two parts of one project may each ask.
find_package(kestrelfft REQUIRED)

add_executable(shared linked.c)
target_link_libraries(shared kestrelfft::kestrelfft m)

add_executable(static linked.c)
target_link_libraries(static kestrelfft::kestrelfft_static)
