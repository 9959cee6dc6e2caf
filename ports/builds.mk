# make check-SYSTEM   run clippy for a system: windows, windows-msvc, macos, linux-arm, linux or android
# make build-SYSTEM   build the library, the tool and the examples in target/ports/SYSTEM, for windows, macos,
#                     linux-arm or linux
# make wheels         put each of those four libraries into a wheel, in target/ports/wheels
# make test-builds    check what they all have built
#
# CHECK_FLAGS adds flags of cargo, such as --all-targets.

include ports/toolchain/rules.mk

GLIBC := 2.28
MACOS := 13.0
BUILT_SYSTEMS := windows macos linux-arm linux

# What Rust, Zig, CMake and pip call each system, and its shared library.
NAMES_windows := x86_64-pc-windows-gnu x86_64-windows-gnu Windows win_amd64 kestrelfft.dll
NAMES_macos := aarch64-apple-darwin aarch64-macos.$(MACOS) Darwin macosx_$(MACOS)_arm64 libkestrelfft.1.dylib
NAMES_linux-arm := aarch64-unknown-linux-gnu aarch64-linux-gnu.$(GLIBC) Linux manylinux_$(GLIBC)_aarch64 $(SONAME)
NAMES_linux := x86_64-unknown-linux-gnu x86_64-linux-gnu.$(GLIBC) Linux manylinux_$(GLIBC)_x86_64 $(SONAME)
NAMES_windows-msvc := x86_64-pc-windows-msvc
NAMES_android := aarch64-linux-android
system_name = $(word $1,$(NAMES_$*))

# MSVC has no arrays of variable length. The examples' enumerations are only constants.
CROSS_C_WARNINGS := $(filter -W%,$(C_FLAGS)) -Wvla -Wno-enum-float-conversion

CHECKS := $(addprefix check-,$(BUILT_SYSTEMS) windows-msvc android)
BUILDS := $(addprefix build-,$(BUILT_SYSTEMS))
WHEELS := $(addprefix wheel-,$(BUILT_SYSTEMS))
PACKAGES_builds = $(PACKAGES_build) cmake ninja-build glslang-tools libvulkan-dev unzip gcc-mingw-w64-x86-64-win32
SHELL_SOURCES += $(addprefix ports/toolchain/,cross-cargo macos-linker sw_vers)

.PHONY: $(CHECKS) $(BUILDS) $(WHEELS) wheels test-builds lint-workflow

QUICK_CHECKS := check-windows-msvc check-macos check-linux-arm check-android lint-workflow
test-ports: $(QUICK_CHECKS) check-windows test-builds

ifneq ($(shell command -v micromamba),)
test-ports-quick: $(QUICK_CHECKS)
else
test-ports-quick:
	@echo "Left out, since only micromamba can fetch their tools: $(QUICK_CHECKS)"
endif

check-windows build-windows: $(WINDOWS_STD)
build-macos: $(MACOS_LIBRARIES)/libSystem.tbd

$(CHECKS): check-%: $(CROSS_TOOLS)
	$(CROSS) cargo clippy --locked --target $(call system_name,1) $(CHECK_FLAGS) -- -D warnings

# CMake insists on an install_name_tool for macOS, which this build never runs.
$(BUILDS): build-%: packages-builds $(CROSS_TOOLS)
	$(CROSS) CC='zig cc -target $(call system_name,2)' CXX='zig c++ -target $(call system_name,2)' \
		cmake -S . -B $(TARGET)/ports/$* -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
		-DCMAKE_SYSTEM_NAME=$(call system_name,3) -DKESTRELFFT_RUST_TARGET=$(call system_name,1) \
		-DKESTRELFFT_CARGO=$(CURDIR)/ports/toolchain/cross-cargo -DKESTRELFFT_CARGO_TARGET_DIR=$(TARGET)/ports/cargo \
		-DCMAKE_C_FLAGS='$(CROSS_C_WARNINGS) -Werror' -DCMAKE_CXX_FLAGS='$(filter -W%,$(CXX_FLAGS)) -Werror' \
		-DCMAKE_DISABLE_FIND_PACKAGE_Vulkan=ON -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON \
		-DCMAKE_INSTALL_NAME_TOOL=/bin/false
	$(CROSS) cmake --build $(TARGET)/ports/$* --target kestrelfft_examples

# The Windows library also holds MinGW's start-up code.
$(WHEELS): wheel-%: build-% $(WHEEL_TOOLS)/installed
	mkdir -p $(TARGET)/ports/$*/shipped
	cp $(NOTICES) $(TARGET)/ports/$*/shipped
	cp $(TOOLCHAIN)/rust/share/doc/rust/COPYRIGHT-library.html $(TARGET)/ports/$*/shipped/NOTICES-RUST.html
	$(if $(filter windows,$*),cp $(ZIG_LIBRARY)/libc/mingw/COPYING $(TARGET)/ports/$*/shipped/NOTICES-MINGW)
	KFFT_PREBUILT_LIBRARY=$(TARGET)/ports/$*/$(call system_name,5) _PYTHON_HOST_PLATFORM=$(call system_name,4) \
		$(PYTHON_ENV) $(WHEEL_TOOLS)/bin/pip wheel --quiet --no-deps --no-build-isolation \
		--wheel-dir $(TARGET)/ports/wheels ./$(PYTHON_DIR)

wheels: $(WHEELS)

test-builds: wheels packages-wine $(WINDOWS_PYTHON)/python.exe
	@$(CROSS) $(SCRIPT_ENV) $(PYTHON_ENV) MACOS=$(MACOS) WHEEL_TOOLS=$(WHEEL_TOOLS) \
		WINDOWS_PYTHON=$(WINDOWS_PYTHON) WINEPREFIX=$(TARGET)/ports/wine tests/install/ports.sh

lint-workflow: $(CROSS_TOOLS)
	$(CROSS) actionlint .github/workflows/*.yml
