# Builds the libkernels plug-in for your PETSc, into the current folder:
#
#   make -f $(pkg-config --variable=petsc_plugin_sources kernels)/Makefile
#
# The PETSc is that of PETSC_DIR and PETSC_ARCH, or else the one that pkg-config finds.

sources := $(dir $(lastword $(MAKEFILE_LIST)))
petsc := $(if $(PETSC_DIR),$(PETSC_DIR)/$(PETSC_ARCH)/lib/pkgconfig/PETSc.pc,PETSc)
ifeq ($(origin CC),default)
  CC = $(shell pkg-config --variable=ccompiler $(petsc))
endif
CFLAGS ?= -O2

# PETSc derives the entry point from this name. It is always rebuilt, since PETSc may have changed.
.PHONY: libkernels_petsc.so
libkernels_petsc.so:
	@pkg-config --print-errors --exists $(petsc) kernels
	$(CC) $(CPPFLAGS) $(CFLAGS) -shared -fPIC -fvisibility=hidden $(sources)*.c $(LDFLAGS) -o $@ \
	  $(shell pkg-config --cflags --libs $(petsc) kernels) -lm \
	  -Wl,-rpath,$(shell pkg-config --variable=libdir $(petsc))
