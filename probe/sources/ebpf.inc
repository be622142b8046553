libcore_a_SOURCES += probe/sources/ebpf.c probe/sources/ebpf.h probe/sources/ebpf_shared.h
EXTRA_DIST += probe/sources/ebpf.bpf.c
BUILT_SOURCES += probe/sources/ebpf.skel.h
CLEANFILES += probe/sources/ebpf.skel.h probe/sources/ebpf.bpf.o probe/sources/ebpf.bpf.debug.o

# For the BPF target clang does not search the host's own folder of <asm/...> headers.
# Linking by bpftool keeps the BTF that -g brings, and drops the DWARF.
probe/sources/ebpf.bpf.o: probe/sources/ebpf.bpf.c probe/sources/ebpf_shared.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(CLANG) -target bpf -O2 -g -Wall -Wextra -I$(srcdir) $(LIBRARY_CFLAGS) \
		-idirafter /usr/include/x86_64-linux-gnu -ffile-prefix-map=$(abs_builddir)=. \
		-c $(srcdir)/probe/sources/ebpf.bpf.c -o $(@:.o=.debug.o) && \
	$(BPFTOOL) gen object $@ $(@:.o=.debug.o)

probe/sources/ebpf.skel.h: probe/sources/ebpf.bpf.o
	$(AM_V_GEN)$(BPFTOOL) gen skeleton probe/sources/ebpf.bpf.o >$@.tmp && mv $@.tmp $@

probe/sources/ebpf.$(OBJEXT): probe/sources/ebpf.skel.h

unit_tests += tests/unit/ebpf_test
