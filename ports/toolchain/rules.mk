# The tools that build for other systems. They are installed in $(PORTS)/toolchain when a target first needs them.
# A command that follows $(CROSS) finds them: cargo, cargo-zigbuild, zig, LLVM's tools and actionlint.

TOOLCHAIN := $(PORTS)/toolchain
TOOLCHAIN_RUST := 1.93.1
TOOLCHAIN_STD := aarch64-apple-darwin aarch64-linux-android aarch64-unknown-linux-gnu x86_64-pc-windows-msvc
RUSTLIB := $(TOOLCHAIN)/rust/lib/rustlib
CROSS_PATH := $(TOOLCHAIN)/rust/bin:$(TOOLCHAIN)/zig/bin:$(RUSTLIB)/x86_64-unknown-linux-gnu/bin
CROSS = PATH="$(CROSS_PATH):$(CURDIR)/ports/toolchain:$$PATH" \
	ZIG_GLOBAL_CACHE_DIR=$(TOOLCHAIN)/cache ZIG_LOCAL_CACHE_DIR=$(TOOLCHAIN)/cache \
	CARGO_ZIGBUILD_CACHE_DIR=$(TOOLCHAIN)/cache CARGO_TARGET_DIR=$(TARGET)/ports/cargo \
	GLIBC=$(GLIBC) MACOSX_DEPLOYMENT_TARGET=$(MACOS) MACOS_LIBRARIES=$(MACOS_LIBRARIES)
# Each file's name holds the version, so that a new one is installed.
CROSS_TOOLS := $(TOOLCHAIN)/rust/installed-$(TOOLCHAIN_RUST) $(TOOLCHAIN)/zig/installed-0.14.1
ZIG_LIBRARY := $(TOOLCHAIN)/zig/lib/python3*/site-packages/ziglang/lib
WHEEL_TOOLS := $(TOOLCHAIN)/wheel-tools
WINDOWS_PYTHON := $(TOOLCHAIN)/windows-python
MACOS_LIBRARIES := $(TOOLCHAIN)/macos-libraries
WINDOWS_STD := $(RUSTLIB)/x86_64-pc-windows-gnu/lib/rsend.o

# Makes the target's folder from the packages of conda-forge in $1.
define from_conda_forge
	@command -v micromamba >/dev/null || { echo "Install micromamba: it fetches the tools for other systems." >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --quiet --yes --root-prefix $(TOOLCHAIN)/mamba --prefix $(@D) --override-channels \
		--channel conda-forge $1
	touch $@
endef

# From 3.12 on, Python calls a function that Wine 8 lacks.
$(WINDOWS_PYTHON)/python.exe:
	$(call from_conda_forge,--platform win-64 python=3.11)

$(TOOLCHAIN)/rust/installed-%:
	$(call from_conda_forge,rust=$* rust-src=$* $(TOOLCHAIN_STD:%=rust-std-%=$*) actionlint=1.7.12)

$(WHEEL_TOOLS)/installed: | packages-python
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile auditwheel==6.8.2 hatchling==1.33.0
	touch $@

$(TOOLCHAIN)/zig/installed-%: | packages-python
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile ziglang==$* cargo-zigbuild==0.24.1
	ln -s $(@D)/lib/python3*/site-packages/ziglang/zig $(@D)/bin
	touch $@

# conda-forge has no standard library for this target, so it is compiled as that of an empty crate.
$(WINDOWS_STD): STD := $(TOOLCHAIN)/windows-std
$(WINDOWS_STD): | $(CROSS_TOOLS)
	rm -rf $(STD) && mkdir -p $(STD)/src $(@D) && touch $(STD)/src/lib.rs
	printf '[workspace]\n[package]\nname = "empty"\nedition = "2024"\n' >$(STD)/Cargo.toml
	cd $(STD) && $(CROSS) RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Cembed-bitcode=yes CARGO_PROFILE_RELEASE_OPT_LEVEL=3 \
		cargo-zigbuild build --release -Zbuild-std --target x86_64-pc-windows-gnu --target-dir .
	cp $(STD)/x86_64-pc-windows-gnu/release/deps/*.rlib $(@D)
	rm -rf $(STD)
	for name in rsbegin rsend; do $(CROSS) RUSTC_BOOTSTRAP=1 rustc --target x86_64-pc-windows-gnu --emit obj \
		-o $(@D)/$$name.o $(RUSTLIB)/src/rust/library/rtstartup/$$name.rs || exit; done

# Rust names three more libraries, and takes nothing from them that the system's lacks.
$(MACOS_LIBRARIES)/libSystem.tbd: | $(CROSS_TOOLS)
	mkdir -p $(@D)
	for name in c m iconv; do ln -sf $(@F) $(@D)/lib$$name.tbd; done
	cp $(ZIG_LIBRARY)/libc/darwin/$(@F) $@
