PACKAGES_wine = $(PACKAGES_run) wine wine64 xvfb xauth gcc-mingw-w64-x86-64-win32
SHELL_SOURCES += ports/wine
