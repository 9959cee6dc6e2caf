# A user's project. It gets the library from the git repository in REPOSITORY, the directory in CHECKOUT, or else an
# installed copy.
cmake_minimum_required(VERSION 3.13)
project(consumer C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(kestrelfft GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(kestrelfft)
elseif(CHECKOUT)
  add_subdirectory("${CHECKOUT}" kestrelfft)
  install(IMPORTED_RUNTIME_ARTIFACTS kestrelfft::kestrelfft LIBRARY DESTINATION lib)
else()
  find_package(kestrelfft REQUIRED)
  # Two parts of one project may each ask.
  find_package(kestrelfft REQUIRED)
endif()

set(PROGRAM linked.c CACHE STRING "Another source, for a compiler without C's complex numbers")

add_executable(shared ${PROGRAM})
target_link_libraries(shared kestrelfft::kestrelfft $<$<BOOL:${UNIX}>:m>)

add_executable(static ${PROGRAM})
target_link_libraries(static kestrelfft::kestrelfft_static)
