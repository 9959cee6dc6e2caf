# make test-amd-suite  have AMD's compiler compile the benchmark's suite, and fail if a kernel spills
# make test-spills     the same with the compilers of AMD, Intel and Adreno, and with everyday and random shapes too
# make test-metal      translate the kernels that a Mac would get to Metal's language

MESA := $(PORTS)/mesa
MESA_PARTS := src/intel/tools/libintel_noop_drm_shim.so src/freedreno/drm-shim/libfreedreno_noop_drm_shim.so \
	src/freedreno/vulkan/libvulkan_freedreno.so src/freedreno/vulkan/freedreno_devenv_icd.x86_64.json
PACKAGES_mesa = $(PACKAGES_build) g++ pkg-config flex bison glslang-tools libdrm-dev libexpat1-dev zlib1g-dev xz-utils
SHELL_SOURCES += ports/gpus/pose ports/gpus/spills
SPILLS = PORTS=$(PORTS) ports/gpus/spills $(RELEASE)/kestrelfft
METAL = --locked --manifest-path ports/gpus/metal/Cargo.toml --target-dir $(PORTS)/metal

.PHONY: mesa-drivers test-amd-suite test-spills test-metal

test-ports-quick: test-amd-suite
test-ports: test-spills test-metal

mesa-drivers: packages-run
	ports/debian amd64 $(PORTS)/amd64 mesa-vulkan-drivers mesa-drm-shim

# Debian has no shim for Intel, and has Adreno's driver only for Arm, where it would have to be emulated.
$(MESA)/built: | packages-mesa packages-python
	ports/debian amd64 $(PORTS)/amd64 source:mesa
	rm -rf $(@D) && mkdir -p $(@D)
	tar -xf $(PORTS)/amd64/source/mesa_*.orig.tar.xz --strip-components=1 -C $(@D)
	$(PYTHON) -m venv $(@D)/tools
	$(@D)/tools/bin/pip install --quiet --no-compile meson==1.7.2 ninja mako packaging pyyaml
	cd $(@D) && export PATH="$(@D)/tools/bin:$$PATH" && meson setup build --wrap-mode=nodownload >setup.log \
		-Doptimization=1 -Ddebug=false -Db_ndebug=true -Dvulkan-drivers=freedreno -Dtools=drm-shim,intel \
		-Dgallium-drivers= -Dplatforms= -Dglx=disabled -Dopengl=false -Dllvm=disabled \
		&& ninja --quiet -C build $(MESA_PARTS)
	touch $@

test-amd-suite: library mesa-drivers
	$(SPILLS) 0 suite vega10 navi21

# With the default table, only the driver's reports keep Intel's kernels from spilling.
test-spills: library mesa-drivers $(MESA)/built
	$(SPILLS) 0 'suite inverse everyday sweep' polaris10 vega10 renoir navi21 navi31
	$(SPILLS) 5 'suite inverse everyday sweep' tgl dg2 lnl a660 a740
	FLAGS='--table default' $(SPILLS) 0 suite tgl

# Only the newer lavapipe writes out what it is given. That brings in the kernels with formulas and the fixed ones.
test-metal: KERNELS := $(PORTS)/metal/kernels
test-metal: TOOL := $(RELEASE)/kestrelfft --table apple
test-metal: library mesa-drivers
	cargo fmt --manifest-path ports/gpus/metal/Cargo.toml --check
	cargo clippy $(METAL) --all-targets -- -D warnings
	cargo test $(METAL)
	rm -rf $(KERNELS) && mkdir -p $(KERNELS)/checked
	for list in '' --inverse --everyday '--sweep 200'; do \
		$(TOOL) kernels $$list --save "$(KERNELS)/list$$list" >/dev/null || exit; \
	done
	for parts in quick 'layouts,general,formulas --every 20'; do \
		MESA_SPIRV_DUMP_PATH=$(KERNELS)/checked PORTS=$(PORTS) ports/gpus/pose lavapipe $(TOOL) check --part $$parts || exit; \
	done
	cargo run $(METAL) -- $(KERNELS)/list*/*.spv $(KERNELS)/checked/*
