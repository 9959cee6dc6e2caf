# Installation, packages and the C++ header. docs/install.md describes the targets and their variables.

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# What is installed beside cargo's own outputs.
SHIPPED := $(RELEASE)/shipped
DIST := $(TARGET)/dist/kestrelfft-$(VERSION).tar.gz
CXX_FLAGS := -std=c++17 -Iinclude -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast

PACKAGES_test += cmake ninja-build pkg-config git libfftw3-dev
PACKAGES_lint += g++ libfftw3-dev
C_SOURCES += $(wildcard tests/install/*.c)
SHELL_SOURCES += $(addprefix packaging/,dist install seal-archive source-date)
SHELL_SOURCES += $(wildcard tests/install/*.sh tests/cpp/*.sh)

.PHONY: shipped install uninstall dist check distcheck test-install test-cmake test-rust test-cpp lint-cpp

SCRIPT_ENV = VERSION=$(VERSION) TARGET='$(TARGET)' RELEASE='$(RELEASE)' SHIPPED='$(SHIPPED)' CARGO='$(CARGO)'

all: shipped

# Not every distribution's Rust comes with the notices of its standard library.
shipped: RUST_NOTICES = $(wildcard $(shell $(or $(RUSTC),rustc) --print sysroot)/share/doc/rust/COPYRIGHT-library.html)
shipped: library fftw cufft mpi-if-found
	mkdir -p $(SHIPPED)
	cp $(NOTICES) $(SHIPPED)
	$(if $(RUST_NOTICES),install -m 644 $(RUST_NOTICES),rm -f) $(SHIPPED)/NOTICES-RUST.html
	packaging/seal-archive $(RELEASE)/libkestrelfft.a $(SHIPPED)/libkestrelfft.a

# Root seldom has cargo, so a build that is newer than all it is made from is installed as it is.
SHIPPED_FROM := Cargo.toml Cargo.lock build.rs src crates shaders native include packaging $(RELEASE)/libkestrelfft.a
IS_STALE := $(shell find $(SHIPPED_FROM) -type f -newer $(SHIPPED)/libkestrelfft.a 2>/dev/null || echo missing)

install: $(if $(IS_STALE),shipped)
	@$(SCRIPT_ENV) packaging/install add

uninstall:
	@$(SCRIPT_ENV) packaging/install remove

dist:
	@$(SCRIPT_ENV) packaging/dist $(DIST)

distcheck: packages-test dist
	@$(SCRIPT_ENV) tests/install/dist.sh $(DIST)

# These hold for the prerequisites too.
check: INSTALL_PACKAGES := no
check: export CARGO_NET_OFFLINE := true
check: test-library test-fftw test-cufft test-mpi-if-found test-install test-cpp

test: test-install test-cmake test-rust test-cpp

test-install: packages-test shipped
	@$(SCRIPT_ENV) tests/install/files.sh
	@$(SCRIPT_ENV) tests/install/programs.sh

test-cmake: packages-test
	@$(SCRIPT_ENV) tests/install/cmake.sh

test-rust: packages-test
	@$(SCRIPT_ENV) tests/install/rust.sh

test-cpp: packages-test library
	@$(SCRIPT_ENV) CXX='$(CXX)' CXX_FLAGS='$(CXX_FLAGS) -Werror' tests/cpp/run.sh

lint: lint-cpp

lint-cpp: packages-lint
	$(CXX) $(CXX_FLAGS) -Werror -fsyntax-only $(wildcard examples-cpp/*.cpp tests/cpp/*.cpp)
	$(CXX) $(CXX_FLAGS) -std=c++20 -Werror -fsyntax-only -x c++ $(wildcard include/*.hpp)

include packaging/deb.mk packaging/notices/rules.mk
