# make examples   build the C examples in target/release/examples-c; those for CUDA too if CUDA_HOME has a toolkit

CUDA_HOME ?= /usr/local/cuda
EXAMPLES := $(RELEASE)/examples-c
EXAMPLE_NAMES := $(filter-out mpi_%,$(basename $(notdir $(wildcard examples-c/*.c))))
EXAMPLE_NAMES := $(filter-out $(if $(wildcard $(CUDA_HOME)/include/cufft.h),,cuda_%),$(EXAMPLE_NAMES))
EXAMPLE_FLAGS_vulkan_app := -lvulkan
EXAMPLE_FLAGS_cuda_native := -isystem $(CUDA_HOME)/include -L$(CUDA_HOME)/lib64 -Wl,-rpath,$(CUDA_HOME)/lib64 -lcudart
EXAMPLE_FLAGS_cuda_roundtrip := $(EXAMPLE_FLAGS_cuda_native) -lcufft
PACKAGES_examples = $(PACKAGES_run) libvulkan-dev glslang-tools

.PHONY: examples run

$(EXAMPLES)/%: examples-c/%.c library
	mkdir -p $(EXAMPLES)
	$(CC) $(C_FLAGS) -O2 $< -o $@ -L$(RELEASE) -Wl,-rpath,'$$ORIGIN/..' -lkestrelfft -lm $(EXAMPLE_FLAGS_$*)

examples: packages-examples $(addprefix $(EXAMPLES)/,$(EXAMPLE_NAMES))
	glslangValidator --quiet --target-env vulkan1.2 examples-c/poisson.comp -o $(EXAMPLES)/poisson.spv

run: packages-run $(EXAMPLES)/tones
	$(EXAMPLES)/tones
