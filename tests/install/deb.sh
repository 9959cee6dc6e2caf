#!/bin/sh
# The packages of make deb, unpacked into a directory.
. tests/install/harness.sh

libdir=usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
packages="libkestrelfft1 libkestrelfft-fftw1 libkestrelfft-cufft1 libkestrelfft-dev kestrelfft-tools"
if has_mpi_layer; then packages="$packages libkestrelfft-mpi1 libkestrelfft-mpi-dev"; fi

deb() {
    echo "$TARGET/debian/${1}_$VERSION-1_$(dpkg --print-architecture).deb"
}

unpack() {
    for package in "$@"; do dpkg-deb --extract "$(deb "$package")" .; done
}

test_the_packages_share_out_what_make_install_installs() {
    for package in $packages; do dpkg-deb --extract "$(deb "$package")" "$package"; done
    make_built install DESTDIR="$PWD/stage" PREFIX=/usr LIBDIR="/$libdir"
    same "$(for package in $packages; do files_under "$package"; done | grep -v /doc/ | sort)" \
        "$(files_under stage | grep -v /doc/)"
}

test_each_package_names_what_it_needs() {
    needs() { contains "$(dpkg-deb --field "$(deb "$1")" Depends)" "$2"; }
    for package in libkestrelfft1 kestrelfft-tools; do
        needs "$package" libvulkan1
        needs "$package" "libc6 (>= "
    done
    needs libkestrelfft-fftw1 "libkestrelfft1 (>= $VERSION)"
    needs libkestrelfft-cufft1 "libkestrelfft1 (>= $VERSION)"
    if has_mpi_layer; then
        needs libkestrelfft-mpi1 "libkestrelfft1 (>= $VERSION)"
        needs libkestrelfft-mpi-dev "libkestrelfft-mpi1 (= $VERSION-1)"
    fi
    lacks "$(dpkg-deb --field "$(deb libkestrelfft-dev)" Depends)" mpi
    needs libkestrelfft-dev "libkestrelfft-cufft1 (= $VERSION-1)"
    needs libkestrelfft-dev "libkestrelfft1 (= $VERSION-1)"
}

test_the_libraries_declare_their_sonames_and_trigger_ldconfig() {
    for pair in libkestrelfft:libkestrelfft1 libkestrelfft_fftw:libkestrelfft-fftw1 \
        libkestrelfft_cufft:libkestrelfft-cufft1 libkestrelfft_mpi:libkestrelfft-mpi1; do
        package=${pair#*:}
        [ "$package" != libkestrelfft-mpi1 ] || has_mpi_layer || continue
        same "$(dpkg-deb --info "$(deb "$package")" shlibs)" "${pair%:*} 1 $package (>= $VERSION)"
        same "$(dpkg-deb --info "$(deb "$package")" triggers | grep -v '^#')" "activate-noawait ldconfig"
    done
}

test_binaries_are_stripped_and_carry_their_notices() {
    # shellcheck disable=SC2086 # Each package is a word.
    unpack $packages
    sections=$(readelf --sections --wide usr/bin/kestrelfft "$libdir"/*.so)
    contains "$sections" .dynsym
    lacks "$sections" .symtab
    for package in $packages; do grep -F "The KestrelFFT developers" "usr/share/doc/$package/copyright"; done
    for package in libkestrelfft1 libkestrelfft-dev kestrelfft-tools; do
        contains "$(cat "usr/share/doc/$package/copyright")" "$(cat "$SHIPPED/NOTICES")"
    done
}

test_each_package_keeps_to_its_own_documents() {
    for package in $packages; do
        dpkg-deb --extract "$(deb "$package")" "$package"
        documents="$package/changelog.Debian.gz $package/copyright"
        case $package in libkestrelfft1 | libkestrelfft-dev | kestrelfft-tools)
            [ ! -f "$SHIPPED/NOTICES-RUST.html" ] || documents="$package/NOTICES-RUST.html $documents"
            ;;
        esac
        same "$(files_under "$package/usr/share/doc" | xargs)" "$documents"
    done
}

test_the_runtime_package_alone_runs_a_transform() {
    unpack libkestrelfft1
    compile program loaded.c -I"$root/include" -pthread -ldl
    correct ./program "$PWD/$libdir/libkestrelfft.so.1"
}

test_the_development_package_serves_cmake() {
    unpack libkestrelfft1 libkestrelfft-dev
    through_cmake "$PWD/usr"
}

test_the_tool_package_alone_checks_a_transform() {
    unpack kestrelfft-tools
    usr/bin/kestrelfft check c2c:f32:60
}

test_the_fftw_package_runs_an_fftw_program() {
    unpack libkestrelfft1 libkestrelfft-fftw1
    export LD_LIBRARY_PATH="$PWD/$libdir"
    compile program fftw.c "$libdir/libkestrelfft_fftw.so.1"
    correct ./program
}

test_the_cufft_package_runs_a_cufft_program() {
    unpack libkestrelfft1 libkestrelfft-cufft1
    export LD_LIBRARY_PATH="$PWD/$libdir"
    correct run_cufft_program "$libdir/libkestrelfft_cufft.so.1"
}

test_the_mpi_packages_build_and_run_an_mpi_program() {
    unpack libkestrelfft1 libkestrelfft-dev
    same "$(find . -name '*_mpi*')" ""
    has_mpi_layer || { refused libkestrelfft-mpi1 unpack libkestrelfft-mpi1 && return; }
    unpack libkestrelfft-mpi1 libkestrelfft-mpi-dev
    export LD_LIBRARY_PATH="$PWD/$libdir"
    correct run_mpi_program -Iusr/include -L"$libdir" -lkestrelfft_mpi -lkestrelfft
}

run_tests
