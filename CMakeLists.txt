# Builds the library with cargo, for projects that use FetchContent or add_subdirectory. It defines the targets of the
# installed package: kestrelfft::kestrelfft, the shared library, and kestrelfft::kestrelfft_static.

cmake_minimum_required(VERSION 3.19...3.25)

if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  message(FATAL_ERROR "A build in the source directory would overwrite KestrelFFT's Makefile. Name another with -B.")
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Cargo.toml)
file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(kestrelfft VERSION ${version} LANGUAGES C)

# An IDE often lacks the PATH that rustup gives to shells.
find_program(KESTRELFFT_CARGO cargo PATHS ENV CARGO_HOME "$ENV{HOME}/.cargo" "$ENV{USERPROFILE}/.cargo"
  PATH_SUFFIXES bin DOC "The cargo that builds KestrelFFT")
set(KESTRELFFT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH
  "Where cargo builds KestrelFFT. Several build trees may share it.")
set(KESTRELFFT_RUST_TARGET "" CACHE STRING "Rust's name for the system to build for, if that is not this machine")

execute_process(COMMAND "${KESTRELFFT_CARGO}" --version --verbose
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE cargo_version)
if(NOT cargo_version MATCHES "host: ([^\r\n]+)")
  message(FATAL_ERROR "KestrelFFT needs cargo to build. Install Rust, or set KESTRELFFT_CARGO to cargo's path.")
endif()
set(rust_target "${CMAKE_MATCH_1}")
if(KESTRELFFT_RUST_TARGET)
  set(rust_target "${KESTRELFFT_RUST_TARGET}")
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "To cross-compile KestrelFFT, set KESTRELFFT_RUST_TARGET to Rust's name for the target system.")
endif()

set(shared_name "${CMAKE_SHARED_LIBRARY_PREFIX}kestrelfft${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(static_name "${CMAKE_STATIC_LIBRARY_PREFIX}kestrelfft${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(cargo_output "${KESTRELFFT_CARGO_TARGET_DIR}/${rust_target}/release")
set(cargo_archive "${cargo_output}/${static_name}")
set(static "${PROJECT_BINARY_DIR}/${static_name}")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The SONAME of build.rs, which programs ask the loader for.
  set(soname "${shared_name}.${PROJECT_VERSION_MAJOR}")
  set(finish_archive "${PROJECT_SOURCE_DIR}/packaging/seal-archive")
else()
  set(soname "${shared_name}")
  set(finish_archive "${CMAKE_COMMAND}" -E copy)
endif()
set(shared "${PROJECT_BINARY_DIR}/${soname}")

# Only cargo knows what is out of date, so it runs in every build. An unchanged library keeps its time, and nothing is
# linked again. Make does not pass its job server on to this command, and cargo would warn of that.
add_custom_target(kestrelfft_cargo ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MFLAGS
    "${KESTRELFFT_CARGO}" build --locked --release --package kestrelfft
    --target "${rust_target}" --target-dir "${KESTRELFFT_CARGO_TARGET_DIR}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${cargo_output}/${shared_name}" "${shared}"
  BYPRODUCTS "${shared}" "${cargo_archive}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

add_custom_command(OUTPUT "${static}"
  COMMAND ${finish_archive} "${cargo_archive}" "${static}"
  DEPENDS "${cargo_archive}" packaging/seal-archive
  VERBATIM)
add_custom_target(kestrelfft_archive DEPENDS "${static}")
add_dependencies(kestrelfft_archive kestrelfft_cargo)

add_library(kestrelfft::kestrelfft SHARED IMPORTED GLOBAL)
add_dependencies(kestrelfft::kestrelfft kestrelfft_cargo)
set_target_properties(kestrelfft::kestrelfft PROPERTIES IMPORTED_LOCATION "${shared}" IMPORTED_SONAME "${soname}")
target_include_directories(kestrelfft::kestrelfft INTERFACE "${PROJECT_SOURCE_DIR}/include")

find_package(Threads REQUIRED)
add_library(kestrelfft::kestrelfft_static STATIC IMPORTED GLOBAL)
add_dependencies(kestrelfft::kestrelfft_static kestrelfft_archive)
set_target_properties(kestrelfft::kestrelfft_static PROPERTIES IMPORTED_LOCATION "${static}")
target_include_directories(kestrelfft::kestrelfft_static INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(kestrelfft::kestrelfft_static INTERFACE
  ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS} $<$<BOOL:${UNIX}>:m>)
