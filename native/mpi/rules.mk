# make mpi            build the MPI layer. `make` does so too if MPICC works. MPI_RUNPATH= leaves out its run path.
# make mpi-examples   build the examples for MPI in target/release/examples-c
# make test-mpi       test it on 1 to 6 local ranks. MPI_RANDOM_PROBLEMS and MPI_SEED choose the random problems.
#                     tests/mpi/run-on-gpu checks and times it on a GPU.

export MPICC ?= mpicc
MPIEXEC ?= mpiexec
MPI_SONAME := libkestrelfft_mpi.so.1
MPI_RUNPATH ?= $$ORIGIN
MPI_SOURCES := $(wildcard native/mpi/*.c)
MPI_EXAMPLES := $(wildcard examples-c/mpi_*.c)
MPI_CLIENTS := $(MPI_EXAMPLES) tests/abi/c/mpi_client.c
MPI_RANDOM_PROBLEMS ?= 12
MPI_SEED ?= 1
# Recipes expand it after packages have been installed. Debian has an mpicc even without MPI's headers.
HAS_MPI = $(shell $(MPICC) -E -include mpi.h -x c /dev/null >/dev/null 2>&1 && echo yes)

PACKAGES_mpi = $(PACKAGES_build) libopenmpi-dev
PACKAGES_mpi-examples = $(PACKAGES_run) libopenmpi-dev openmpi-bin
PACKAGES_test += libopenmpi-dev openmpi-bin
PACKAGES_lint += libopenmpi-dev
C_SOURCES := $(filter-out $(MPI_CLIENTS),$(C_SOURCES))
SHELL_SOURCES += tests/mpi/run.sh tests/mpi/run-on-gpu tests/mpi/mpiexec.sh

.PHONY: mpi mpi-if-found mpi-examples test-mpi test-mpi-if-found lint-mpi

all: mpi-if-found
test: test-mpi
lint: lint-mpi

define build_mpi
$(MPICC) $(LAYER_C_FLAGS) -fPIC -O2 $(CPPFLAGS) $(CFLAGS) $(MPI_SOURCES) $(call layer_link,mpi,$(MPI_RUNPATH))
ln -sf $(MPI_SONAME) $(RELEASE)/libkestrelfft_mpi.so
endef

# An earlier build must not be installed in its place.
define leave_out_mpi
@echo "$(MPICC) does not compile MPI programs, so the MPI layer is left out."
rm -f $(RELEASE)/libkestrelfft_mpi.so $(RELEASE)/$(MPI_SONAME)
endef

mpi: packages-mpi library
	$(build_mpi)

mpi-if-found: library
	$(if $(HAS_MPI),$(build_mpi),$(leave_out_mpi))

mpi-examples: packages-mpi-examples mpi
	mkdir -p $(EXAMPLES)
	for source in $(MPI_EXAMPLES); do \
		$(MPICC) $(C_FLAGS) -O2 $$source -o $(EXAMPLES)/$$(basename $$source .c) -L$(RELEASE) \
			-Wl,-rpath,'$$ORIGIN/..' -lkestrelfft_mpi -lkestrelfft -lm || exit; \
	done

test-mpi: packages-test mpi-examples
	@$(SCRIPT_ENV) MPIEXEC='$(MPIEXEC)' MPI_TEST_FLAGS='$(LAYER_C_FLAGS)' MPI_SEED=$(MPI_SEED) \
		MPI_RANDOM_PROBLEMS=$(MPI_RANDOM_PROBLEMS) tests/mpi/run.sh

test-mpi-if-found:
	$(if $(HAS_MPI),$(MAKE) test-mpi INSTALL_PACKAGES=no)

lint-mpi: packages-lint
	$(MPICC) $(LAYER_C_FLAGS) -Werror -fsyntax-only $(MPI_SOURCES) tests/mpi/*.c tests/mpi/*/*.c
	$(MPICC) $(C_FLAGS) -Werror -fsyntax-only $(MPI_CLIENTS)
	$(MPICC) $(CXX_FLAGS) -Wno-old-style-cast -DOMPI_SKIP_MPICXX -Werror -fsyntax-only -x c++ include/kestrelfft_mpi.h
