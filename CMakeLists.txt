# Builds the library with cargo, on every system. It defines the targets of the installed package:
# kestrelfft::kestrelfft, the shared library, and kestrelfft::kestrelfft_static. Unless another project includes it, it
# also builds the tool and the examples, and installs.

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
if((MINGW AND rust_target MATCHES "-msvc$") OR (MSVC AND NOT rust_target MATCHES "-msvc$"))
  message(FATAL_ERROR "Rust's ${rust_target} does not suit this C compiler. Name another in KESTRELFFT_RUST_TARGET.")
endif()

# What cargo calls each file, and what the system's conventions do.
set(cargo_shared "${CMAKE_SHARED_LIBRARY_PREFIX}kestrelfft${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(cargo_static "${CMAKE_STATIC_LIBRARY_PREFIX}kestrelfft${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(SHARED "${cargo_shared}")
set(SONAME "${SHARED}")
set(STATIC "${cargo_static}")
set(IMPLIB "")
set(SYSTEM_LIBRARIES ${CMAKE_DL_LIBS} m)
set(finish_archive "${CMAKE_COMMAND}" -E copy)
if(WIN32)
  set(cargo_shared kestrelfft.dll)
  set(SHARED kestrelfft.dll)
  set(SYSTEM_LIBRARIES advapi32 dbghelp ntdll userenv ws2_32)
  if(MINGW)
    set(cargo_implib libkestrelfft.dll.a)
    set(IMPLIB libkestrelfft.dll.a)
  else()
    set(cargo_implib kestrelfft.dll.lib)
    set(IMPLIB kestrelfft.lib)
    set(STATIC kestrelfft_static.lib)
  endif()
elseif(APPLE)
  # build.rs gives the library this name and the next, which programs then ask the loader for.
  set(SHARED "libkestrelfft.${PROJECT_VERSION_MAJOR}.dylib")
  set(SONAME "@rpath/${SHARED}")
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(SHARED "libkestrelfft.so.${PROJECT_VERSION_MAJOR}")
  set(SONAME "${SHARED}")
  list(PREPEND SYSTEM_LIBRARIES pthread)
  set(finish_archive "${PROJECT_SOURCE_DIR}/packaging/seal-archive")
endif()

set(cargo_output "${KESTRELFFT_CARGO_TARGET_DIR}/${rust_target}/release")
set(packages --package kestrelfft)
set(copies "")
set(products "")
macro(kestrelfft_take cargo_name name)
  list(APPEND copies
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${cargo_output}/${cargo_name}" "${PROJECT_BINARY_DIR}/${name}")
  list(APPEND products "${PROJECT_BINARY_DIR}/${name}")
endmacro()
kestrelfft_take(${cargo_shared} ${SHARED})
if(WIN32)
  kestrelfft_take(${cargo_implib} ${IMPLIB})
endif()
string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" is_top_project)
if(is_top_project)
  set(tool "kestrelfft${CMAKE_EXECUTABLE_SUFFIX}")
  list(APPEND packages --package kestrelfft-cli)
  kestrelfft_take(${tool} ${tool})
endif()

# Only cargo knows what is out of date, so it runs in every build. An unchanged library keeps its time, and nothing is
# linked again. Make does not pass its job server on to this command, and cargo would warn of that.
add_custom_target(kestrelfft_cargo ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MFLAGS
    "${KESTRELFFT_CARGO}" build --locked --release ${packages}
    --target "${rust_target}" --target-dir "${KESTRELFFT_CARGO_TARGET_DIR}"
  ${copies}
  BYPRODUCTS ${products} "${cargo_output}/${cargo_static}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

add_custom_command(OUTPUT "${PROJECT_BINARY_DIR}/${STATIC}"
  COMMAND ${finish_archive} "${cargo_output}/${cargo_static}" "${PROJECT_BINARY_DIR}/${STATIC}"
  DEPENDS "${cargo_output}/${cargo_static}" packaging/seal-archive
  VERBATIM)
add_custom_target(kestrelfft_archive DEPENDS "${PROJECT_BINARY_DIR}/${STATIC}")
add_dependencies(kestrelfft_archive kestrelfft_cargo)

add_library(kestrelfft::kestrelfft SHARED IMPORTED GLOBAL)
add_dependencies(kestrelfft::kestrelfft kestrelfft_cargo)
set_target_properties(kestrelfft::kestrelfft PROPERTIES
  IMPORTED_LOCATION "${PROJECT_BINARY_DIR}/${SHARED}" IMPORTED_SONAME "${SONAME}")
if(WIN32)
  set_target_properties(kestrelfft::kestrelfft PROPERTIES IMPORTED_IMPLIB "${PROJECT_BINARY_DIR}/${IMPLIB}")
endif()
target_include_directories(kestrelfft::kestrelfft INTERFACE "${PROJECT_SOURCE_DIR}/include")

add_library(kestrelfft::kestrelfft_static STATIC IMPORTED GLOBAL)
add_dependencies(kestrelfft::kestrelfft_static kestrelfft_archive)
set_target_properties(kestrelfft::kestrelfft_static PROPERTIES IMPORTED_LOCATION "${PROJECT_BINARY_DIR}/${STATIC}")
target_include_directories(kestrelfft::kestrelfft_static INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(kestrelfft::kestrelfft_static INTERFACE ${SYSTEM_LIBRARIES})

if(is_top_project)
  include(examples-c/examples.cmake)
  include(packaging/install.cmake)
endif()
