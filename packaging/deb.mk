# make deb   build the packages of packaging/debian with debhelper, in target/debian

# Debian's tools write into their source directory and its parent, so they get a copy.
DEB_SOURCE := $(TARGET)/debian/source
PACKAGES_deb = $(PACKAGES_build) debhelper git
PACKAGES_test += debhelper

# As in Debian's own tools, DEBEMAIL may hold a name too.
DEB_EMAIL_WORDS = $(subst <, ,$(subst >, ,$(or $(DEBEMAIL),nobody@build.invalid)))
DEB_ADDRESS = $(lastword $(DEB_EMAIL_WORDS))
DEB_NAME = $(or $(DEBFULLNAME),$(filter-out $(DEB_ADDRESS),$(DEB_EMAIL_WORDS)),Local build)

.PHONY: deb test-deb

deb: export MAINTAINER = $(DEB_NAME) <$(DEB_ADDRESS)>
deb: packages-deb shipped
	rm -rf $(DEB_SOURCE) $(TARGET)/debian/libkestrelfft-mpi*.deb && mkdir -p $(DEB_SOURCE)
	cp -R packaging/debian $(DEB_SOURCE)
	{ printf 'Maintainer: %s\n' "$$MAINTAINER" && cat packaging/debian/control; } >$(DEB_SOURCE)/debian/control
	printf 'kestrelfft (%s-1) unstable; urgency=medium\n\n  * Package KestrelFFT %s.\n\n -- %s  %s\n' $(VERSION) \
		$(VERSION) "$$MAINTAINER" "$$(date -u -R -d "@$$(packaging/source-date)")" >$(DEB_SOURCE)/debian/changelog
	cd $(DEB_SOURCE) && $(SCRIPT_ENV) REPOSITORY='$(CURDIR)' \
		dpkg-buildpackage --build=binary --no-sign --no-check-builddeps \
		$(if $(HAS_MPI),,--build-profiles=pkg.kestrelfft.nompi)
	rm -rf $(DEB_SOURCE)

test: test-deb

test-deb: packages-test deb
	@$(SCRIPT_ENV) tests/install/deb.sh
