# make notices   collect the licence texts of the linked crates again, after a change of dependencies.
#                The result is committed, so that building needs no cargo-about.

CARGO_ABOUT ?= $(TARGET)/tools/bin/cargo-about
NOTICES := packaging/notices/NOTICES
SHELL_SOURCES += packaging/notices/linked-crates

.PHONY: notices

# cargo-about also lists procedural macros and their dependencies, which only the compiler runs. awk leaves them out.
notices: | $(CARGO_ABOUT)
	mkdir -p $(TARGET)/notices
	$(CARGO) fetch --locked
	$(CARGO_ABOUT) generate --frozen --fail --manifest-path crates/cli/Cargo.toml \
		--config packaging/notices/about.toml --output-file $(TARGET)/notices/all packaging/notices/about.hbs
	CARGO='$(CARGO)' packaging/notices/linked-crates >$(TARGET)/notices/linked
	awk 'NR == FNR { linked[$$1, $$2]; next } /^======== / && $$2 != "The" { skip = !(($$2, "v" $$3) in linked) } !skip' \
		$(TARGET)/notices/linked $(TARGET)/notices/all >$(NOTICES)

$(TARGET)/tools/bin/cargo-about:
	$(CARGO) install --locked --debug --features cli --root $(TARGET)/tools cargo-about@0.9.3
