# make          build the libraries and the tool in target/release
# make run      find the tones in noisy signals, on the best device
# make test     run every test
# make lint     check formatting, warnings and types in every language
# make install  install under PREFIX; see docs/install.md, also for uninstall, dist and check
# make header   update the generated headers in include/ from src/ffi
#
# The files that are included at the end list more targets.
# On Debian and Ubuntu each of them first installs the system packages that it lacks, unless INSTALL_PACKAGES=no.

CARGO ?= cargo
CARGO_TEST = $(CARGO) test --locked --workspace --features fault-injection
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
RELEASE := $(TARGET)/release
SONAME := libkestrelfft.so.1
C_FLAGS := -std=c99 -Iinclude -Wall -Wextra -Wpedantic -Wconversion
LAYER_C_FLAGS := $(filter-out -std=%,$(C_FLAGS)) -std=c11 -D_GNU_SOURCE -Wshadow -pthread
C_SOURCES := $(wildcard examples-c/*.c native/*.c tests/*/c/*.c tests/fake_cuda/*.c tests/fake_cuda/*/*.c)
SHELL_SOURCES := .ci/run $(filter-out scripts/import-cycles,$(wildcard scripts/*))

# The flags that link the layer in native/$1, with the run path $2.
layer_link = -shared -o $(RELEASE)/libkestrelfft_$1.so.1 -Wl,-soname,libkestrelfft_$1.so.1 \
	-Wl,--version-script=native/$1/exports.map -Wl,-Bsymbolic-functions -Wl,-z,nodelete $(2:%=-Wl,-rpath,'%') \
	-L$(RELEASE) $(LDFLAGS) -lkestrelfft -ldl

# The included files add to these lists, and add prerequisites to all, test and lint.
PACKAGES_build := make gcc libc6-dev
PACKAGES_run = $(PACKAGES_build) libvulkan1 mesa-vulkan-drivers
PACKAGES_test = $(PACKAGES_run) g++ binutils libvulkan-dev vulkan-validationlayers spirv-tools valgrind
PACKAGES_lint = $(PACKAGES_build) libvulkan-dev shellcheck

.PHONY: all library test test-library lint lint-library header clean

all: library

# Programs ask the loader for the SONAME, which cargo does not create.
library: packages-build
	$(CARGO) build --locked --release
	ln -sf libkestrelfft.so $(RELEASE)/$(SONAME)

test: test-library

test-library: packages-test
	$(CARGO_TEST)

lint: lint-library

lint-library: packages-lint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	$(CARGO) clippy --locked -- -D warnings
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --locked --workspace --no-deps
	$(CC) $(C_FLAGS) -Itests/fake_cuda -Itests/cufft/include -Werror -fsyntax-only $(C_SOURCES)
	shellcheck $(SHELL_SOURCES)

# Only cargo knows which of its directories holds the current ones.
header: packages-build
	out=$$($(CARGO) check --locked --package kestrelfft --message-format=json-render-diagnostics \
		| sed -n 's|.*"out_dir":"\([^"]*/kestrelfft-[0-9a-f]*/out\)".*|\1|p') \
		&& cp "$$out"/*.h include/

clean:
	$(CARGO) clean

# Two runs of apt-get cannot share its lock, and cargo is parallel by itself.
.NOTPARALLEL:
packages-%:
	@$(if $(filter no,$(INSTALL_PACKAGES)),:,scripts/install-packages $(PACKAGES_$*))

include shaders/rules.mk crates/survey/rules.mk examples-c/rules.mk native/fftw/rules.mk native/cufft/rules.mk
include native/mpi/rules.mk bindings/python/rules.mk crates/cli/rules.mk packaging/rules.mk
include tests/rules.mk ports/rules.mk
