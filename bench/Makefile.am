# `make bundle` builds every variant into one folder that runs anywhere; see README.md. These are
# users' programs, so they get users' command lines and not the project's CFLAGS.

EXTRA_DIST = README.md compile-time lib libraries peers programs publish run suite targets

# The probe is the exception: it measures the runtime's device layer.
noinst_PROGRAMS = copy-speed
copy_speed_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE
copy_speed_CFLAGS = -std=c11 $(WARN_CFLAGS)
copy_speed_LDADD = $(top_builddir)/runtime/device/libdevice.la

BUNDLE = gpuloop-bench
# GCC fixes the number of threads when it parallelises a loop.
BENCH_CORES = 16
BENCH_CC = $(GPULOOP_GCC) -O3 $(BENCH_ARCH) -ffp-contract=off -s -I$(srcdir)/lib

program_names = $(basename $(notdir $(wildcard $(srcdir)/programs/*.c)))
peer_names = $(basename $(notdir $(wildcard $(srcdir)/peers/*.cl)))
probe_names = copy-speed dense offload
bench_plugin = $(top_builddir)/plugin/.libs/gpuloop.so

baselines = $(foreach variant,plain autopar openmp,$(program_names:%=$(BUNDLE)/bin/%.$(variant))) \
	$(peer_names:%=$(BUNDLE)/bin/%.peer)

bundle:
	$(MAKE) $(AM_MAKEFLAGS) bundle-tree
	$(MAKE) $(AM_MAKEFLAGS) bundle-baselines $(probe_names:%=$(BUNDLE)/bin/%.probe) \
	    $(program_names:%=$(BUNDLE)/bin/%.gpuloop)
	@echo "Copy $(abspath $(BUNDLE)) to the machine to measure, and run ./run in it."

bundle-baselines: $(baselines)
	$(INSTALL_SCRIPT) $(srcdir)/run $(BUNDLE)
	$(INSTALL_DATA) $(srcdir)/suite $(srcdir)/targets $(srcdir)/lib/*.awk $(BUNDLE)

bundle-tree:
	@rm -rf stage $(BUNDLE)/gpuloop
	@$(MAKE) $(AM_MAKEFLAGS) -C $(top_builddir) install-strip DESTDIR="$(abs_builddir)/stage" \
	    plugin_link_dirs= >stage.log 2>&1 || { cat stage.log; exit 1; }
	@$(MKDIR_P) $(BUNDLE)/gpuloop
	cp -R "stage$(libdir)" $(BUNDLE)/gpuloop/lib
	cp -R "stage$(bindir)" $(BUNDLE)/gpuloop/bin
	cp -R "stage$(libexecdir)" $(BUNDLE)/gpuloop/libexec

$(BUNDLE)/bin:
	@$(MKDIR_P) $@

bench.o: $(srcdir)/lib/bench.c $(srcdir)/lib/bench.h
	$(AM_V_GEN)$(BENCH_CC) -c $< -o $@

$(BUNDLE)/bin/%.plain: $(srcdir)/programs/%.c bench.o | $(BUNDLE)/bin
	$(AM_V_GEN)$(BENCH_CC) $< bench.o -o $@ -lm

# Where GCC parallelises nothing, the build is the plain one, and is not run.
$(BUNDLE)/bin/%.autopar: $(srcdir)/programs/%.c bench.o | $(BUNDLE)/bin
	$(AM_V_GEN)$(BENCH_CC) -ftree-parallelize-loops=$(BENCH_CORES) $< bench.o -o $@ -lm
	@grep -q GOMP_parallel $@ || chmod -x $@

$(BUNDLE)/bin/%.openmp: $(srcdir)/programs/%.c bench.o | $(BUNDLE)/bin
	$(AM_V_GEN)$(BENCH_CC) -fopenmp $< bench.o -o $@ -lm

# The plugin that compiles is the bundle's copy, so that the path it records is the bundle's.
$(BUNDLE)/bin/%.gpuloop: $(srcdir)/programs/%.c bench.o $(srcdir)/suite $(bench_plugin) \
		| $(BUNDLE)/bin
	$(AM_V_GEN)fp=$$($(AWK) '$$2 == "$*" && $$3 != "exact" { print $$3; exit }' $(srcdir)/suite); \
	$(BENCH_CC) -fplugin=$(abspath $(BUNDLE))/gpuloop/lib/gpuloop.so \
	    $${fp:+-fplugin-arg-gpuloop-fp=$$fp} $< bench.o -o $@ -lm

$(BUNDLE)/bin/%.peer: $(srcdir)/peers/%.c $(srcdir)/peers/%.cl $(srcdir)/peers/peer.c \
		$(srcdir)/peers/peer.h bench.o | $(BUNDLE)/bin
	$(AM_V_GEN)$(BENCH_CC) -fopenmp $(filter %.c %.o,$^) -o $@ -lOpenCL -lm
	@$(INSTALL_DATA) $(filter %.cl,$^) $@.cl

$(BUNDLE)/bin/dense.probe: $(srcdir)/libraries/dense.c $(srcdir)/peers/peer.c bench.o | $(BUNDLE)/bin
	$(AM_V_GEN)$(BENCH_CC) -fopenmp $^ -o $@ -lOpenCL -ldl -lm

# A recent ptxas refuses GCC's PTX, which the driver may still take.
$(BUNDLE)/bin/offload.probe: $(srcdir)/libraries/offload.c bench.o | $(BUNDLE)/bin
	$(AM_V_GEN)$(BENCH_CC) -fopenmp -foffload-options=-Wa,--no-verify $^ -o $@ -lm 2>/dev/null || \
	    $(BENCH_CC) -fopenmp -foffload=disable $^ -o $@ -lm

$(BUNDLE)/bin/%.probe: % | $(BUNDLE)/bin
	$(AM_V_GEN)$(INSTALL_PROGRAM) -s $< $@

.PHONY: bundle bundle-baselines bundle-tree

CLEANFILES = bench.o stage.log

clean-local:
	rm -rf stage objects gpuloop-bench

include choice/bundle.am
