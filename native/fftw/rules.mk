# make fftw         build the FFTW layer. FFTW_RUNPATH= leaves out its run path, for packages.
# make test-fftw    compare it with FFTW. FFTW_RANDOM_PROBLEMS and FFTW_SEED choose the random problems.
# make bench-fftw   time it beside FFTW, from a directory that can be carried to another machine.

FFTW_SONAME := libkestrelfft_fftw.so.1
FFTW_RUNPATH ?= $$ORIGIN
FFTW_BUILD := $(TARGET)/fftw
FFTW_C_FLAGS := $(filter-out -std=%,$(C_FLAGS)) -std=c11 -D_POSIX_C_SOURCE=200809L -Wshadow -pthread
FFTW_CORE := $(wildcard native/fftw/*.c)
FFTW_INTERFACE := $(wildcard native/fftw/interface/*.c)

.PHONY: fftw test-fftw lint-fftw bench-fftw

all: fftw

# It takes seconds, so it is always built afresh and no change of flags goes unnoticed.
fftw: FFTW_COMPILE = $(CC) $(FFTW_C_FLAGS) -fPIC -O2 $(CPPFLAGS) $(CFLAGS)
fftw: library
	mkdir -p $(FFTW_BUILD)
	$(FFTW_COMPILE) -DSINGLE -r -nostdlib $(FFTW_INTERFACE) -o $(FFTW_BUILD)/single.o
	$(FFTW_COMPILE) -shared $(FFTW_CORE) $(FFTW_INTERFACE) $(FFTW_BUILD)/single.o -o $(RELEASE)/$(FFTW_SONAME) \
		-Wl,-soname,$(FFTW_SONAME) -Wl,--version-script=native/fftw/exports.map -Wl,-Bsymbolic-functions \
		-Wl,-z,nodelete $(FFTW_RUNPATH:%=-Wl,-rpath,'%') -L$(RELEASE) $(LDFLAGS) -lkestrelfft -lm
	ln -sf $(FFTW_SONAME) $(RELEASE)/libkestrelfft_fftw.so
