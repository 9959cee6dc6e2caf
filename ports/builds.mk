# make check-SYSTEM   run clippy for a system: windows, windows-msvc, macos, linux-arm, linux or android
# make build-SYSTEM   build the library and the tool in target/ports/SYSTEM: windows, macos, linux-arm or linux
#
# CHECK_FLAGS adds flags of cargo, such as --all-targets. Both kinds of Linux are built for glibc 2.28.

include ports/toolchain/rules.mk

GLIBC := 2.28
BUILT_SYSTEMS := windows macos linux-arm linux
RUST_TARGET_windows := x86_64-pc-windows-gnu
RUST_TARGET_windows-msvc := x86_64-pc-windows-msvc
RUST_TARGET_macos := aarch64-apple-darwin
RUST_TARGET_linux-arm := aarch64-unknown-linux-gnu
RUST_TARGET_linux := x86_64-unknown-linux-gnu
RUST_TARGET_android := aarch64-linux-android

CHECKS := $(addprefix check-,$(BUILT_SYSTEMS) windows-msvc android)
BUILDS := $(addprefix build-,$(BUILT_SYSTEMS))
.PHONY: $(CHECKS) $(BUILDS)

check-windows build-windows: $(WINDOWS_STD)

# The only C is the check of the structs' layouts, which needs no system's headers.
$(CHECKS): check-%: $(CROSS_TOOLS)
	$(CROSS) SDKROOT=/ TARGET_CC='zig clang' \
		TARGET_CFLAGS="-ffreestanding -isystem $$(echo $(TOOLCHAIN)/zig/lib/python3*/site-packages/ziglang/lib/include)" \
		cargo clippy --locked --target $(RUST_TARGET_$*) $(CHECK_FLAGS) -- -D warnings

FROM_CARGO_windows := kestrelfft.dll libkestrelfft.dll.a kestrelfft.exe
FROM_CARGO_macos := libkestrelfft.dylib kestrelfft
FROM_CARGO_linux := libkestrelfft.so kestrelfft
FROM_CARGO_linux-arm := $(FROM_CARGO_linux)

$(BUILDS): build-%: $(CROSS_TOOLS)
	$(CROSS) cargo-zigbuild build --locked --release --target $(RUST_TARGET_$*)$(if $(filter linux%,$*),.$(GLIBC))
	mkdir -p $(TARGET)/ports/$*
	cp -p $(addprefix $(TARGET)/ports/cargo/$(RUST_TARGET_$*)/release/,$(FROM_CARGO_$*)) $(TARGET)/ports/$*
