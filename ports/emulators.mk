# make test-wine         run the build for Windows under Wine
# make test-qemu         run the build for Linux on Arm under qemu, on lavapipe
# make test-swiftshader  run the build for glibc 2.28 on SwiftShader, a CPU driver without f64 and f16

PACKAGES_wine = $(PACKAGES_run) libvulkan-dev wine wine64 xvfb xauth gcc-mingw-w64-x86-64-win32
PACKAGES_qemu = qemu-user-static
SHELL_SOURCES += ports/wine tests/windows/run

.PHONY: test-wine test-qemu test-swiftshader

test-ports: test-wine test-qemu test-swiftshader

test-wine: packages-wine build-windows
	ports/wine $(TARGET)/ports/windows/kestrelfft.exe check
	tests/windows/run $(TARGET)/ports/windows

# Debian 12's own lavapipe aborts on f16 there, so this is the one from the backports.
test-qemu: ARM := $(TARGET)/ports/linux-arm
test-qemu: QEMU = VK_DRIVER_FILES=$(PORTS)/arm64/usr/share/vulkan/icd.d/lvp_icd.json \
	qemu-aarch64-static -L $(PORTS)/arm64 -E LD_LIBRARY_PATH=$(ARM)/tests
test-qemu: packages-qemu build-linux-arm
	ports/debian arm64 $(PORTS)/arm64 libvulkan1 mesa-vulkan-drivers
	$(QEMU) $(ARM)/kestrelfft check
	mkdir -p $(ARM)/tests && ln -sf ../libkestrelfft.so $(ARM)/tests/$(SONAME)
	for source in examples-c/tones.c tests/robustness/c/traps.c; do \
		$(CROSS) zig cc -target aarch64-linux-gnu.$(GLIBC) $(C_FLAGS) -frounding-math $$source $(ARM)/libkestrelfft.so \
			-o $(ARM)/tests/$$(basename $$source .c) || exit; \
	done
	$(QEMU) $(ARM)/tests/tones
	for mode in default toward-zero; do $(QEMU) $(ARM)/tests/traps $$mode >$(ARM)/tests/$$mode || exit; done
	cmp $(ARM)/tests/default $(ARM)/tests/toward-zero

test-swiftshader: SWIFTSHADER = VK_DRIVER_FILES=$(PORTS)/amd64/usr/lib/chromium/vk_swiftshader_icd.json \
	$(TARGET)/ports/linux/kestrelfft
test-swiftshader: packages-run build-linux
	ports/debian amd64 $(PORTS)/amd64 chromium-common
	$(SWIFTSHADER) check
	$(SWIFTSHADER) check --part hard,layouts,general,formulas --every 5
	$(SWIFTSHADER) check --part complex,real,trig --every 101
	$(SWIFTSHADER) check c2c:f64:8 2>&1 | grep 'KFFT_ERROR_UNSUPPORTED.*has no f64'
	$(SWIFTSHADER) check c2c:f16:8 2>&1 | grep 'KFFT_ERROR_UNSUPPORTED.*has no 16-bit storage'
