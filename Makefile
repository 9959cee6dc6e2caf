# make          build the libraries and the tool in target/release
# make run      find the tones in noisy signals, on the best device
# make test     run every test
# make lint     check formatting, and warnings in Rust, C and shell
# make header   update include/kestrelfft.h from src/ffi
#
# On Debian and Ubuntu each of them first installs the system packages that it lacks.

CARGO ?= cargo
RELEASE := $(or $(CARGO_TARGET_DIR),target)/release
SONAME := libkestrelfft.so.1
C_FLAGS := -std=c99 -Iinclude -Wall -Wextra -Wpedantic -Wconversion
C_SOURCES := $(wildcard examples-c/*.c native/*.c tests/*/c/*.c)

.PHONY: all run test lint header clean

# Programs ask the loader for the SONAME, which cargo does not create.
all: packages-build
	$(CARGO) build --locked --release
	ln -sf libkestrelfft.so $(RELEASE)/$(SONAME)

run: packages-run all
	$(CC) $(C_FLAGS) -O2 examples-c/tones.c -o $(RELEASE)/tones -L$(RELEASE) -Wl,-rpath,'$$ORIGIN' -lkestrelfft -lm
	$(RELEASE)/tones

test: packages-test
	$(CARGO) test --locked --features fault-injection

lint: packages-lint
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets --all-features -- -D warnings
	$(CARGO) clippy --locked --no-default-features -- -D warnings
	$(CC) $(C_FLAGS) -Werror -fsyntax-only $(C_SOURCES)
	shellcheck .ci/run scripts/*

# Only cargo knows which of its directories holds the current one.
header: packages-build
	out=$$($(CARGO) check --locked --no-default-features --message-format=json-render-diagnostics \
		| sed -n 's|.*"out_dir":"\([^"]*/kestrelfft-[0-9a-f]*/out\)".*|\1|p') \
		&& cp "$$out/kestrelfft.h" include/kestrelfft.h

clean:
	$(CARGO) clean

# Two runs of apt-get cannot share its lock, and cargo is parallel by itself.
.NOTPARALLEL:
packages-%:
	@scripts/install-packages $*
