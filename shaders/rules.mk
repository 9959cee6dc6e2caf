# make shaders   compile shaders/*.comp again. The SPIR-V is committed, so that building needs no shader compiler.

PACKAGES_shaders := glslang-tools
PACKAGES_test += $(PACKAGES_shaders)

.PHONY: shaders

# Versions of glslang differ in their output, so tests/shaders.rs needs a record of what was made from what.
shaders: packages-shaders
	rm -f shaders/*.spv
	cd shaders && for source in *.comp; do \
		glslangValidator --quiet --target-env vulkan1.2 $$source -o $${source%.comp}.spv || exit; \
	done
	cd shaders && { glslangValidator --version | sed -n '1s/^/# /p' && sha256sum *.glsl *.comp *.spv; } >checksums
