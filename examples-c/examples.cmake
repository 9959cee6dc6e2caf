# The examples in C and C++. Each checks its own results, so each is also a test for ctest.

enable_language(CXX)
enable_testing()
find_package(Vulkan QUIET)
find_package(CUDAToolkit QUIET)
find_program(KESTRELFFT_GLSLANG NAMES glslang glslangValidator HINTS ENV VULKAN_SDK PATH_SUFFIXES bin)

add_custom_target(kestrelfft_examples)

function(kestrelfft_example source)
  cmake_parse_arguments(PARSE_ARGV 1 example "" "" "LIBRARIES;ARGUMENTS")
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kestrelfft::kestrelfft $<$<BOOL:${UNIX}>:m> ${example_LIBRARIES})
  # Windows looks for a DLL beside the program. The expression stops Visual Studio from adding a folder.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>"
    BUILD_RPATH_USE_ORIGIN ON C_STANDARD 11 CXX_STANDARD 17)
  add_dependencies(kestrelfft_examples ${name})
  add_test(NAME ${name} COMMAND ${name} ${example_ARGUMENTS})
endfunction()

foreach(name navier_stokes spectrogram spectrometer stream tones)
  kestrelfft_example(examples-c/${name}.c)
endforeach()
kestrelfft_example(examples-cpp/smooth.cpp)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  kestrelfft_example(examples-c/share_fd.c)
endif()

if(KESTRELFFT_GLSLANG)
  add_custom_command(OUTPUT poisson.spv DEPENDS examples-c/poisson.comp VERBATIM COMMAND
    "${KESTRELFFT_GLSLANG}" --quiet --target-env vulkan1.2 "${CMAKE_CURRENT_LIST_DIR}/poisson.comp" -o poisson.spv)
  kestrelfft_example(examples-c/poisson.c ARGUMENTS poisson.spv)
  target_sources(poisson PRIVATE poisson.spv)
endif()

if(Vulkan_FOUND)
  kestrelfft_example(examples-c/vulkan_app.c LIBRARIES Vulkan::Vulkan)
endif()

if(TARGET CUDA::cufft)
  kestrelfft_example(examples-c/cuda_native.c LIBRARIES CUDA::cudart)
  kestrelfft_example(examples-c/cuda_roundtrip.c LIBRARIES CUDA::cudart CUDA::cufft)
endif()
