AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE
AM_CFLAGS = -std=c11 $(WARN_CFLAGS)

pkglibexec_PROGRAMS = gpuloop-train
gpuloop_train_SOURCES = loops.h main.c point.c point.h
gpuloop_train_LDADD = loops.o $(top_builddir)/cost-model/libcost.la \
	$(top_builddir)/runtime/libgpuloop.la -lm
# For a tree that has been moved.
gpuloop_train_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../../lib'

EXTRA_DIST = loops.c
CLEANFILES = loops.o

plugin = $(top_builddir)/plugin/.libs/gpuloop.so
compile_loops = $(GPULOOP_GCC) -O2 -fPIE -I$(top_srcdir) -c $(srcdir)/loops.c -o $@

# They stand for users' loops, and get a user's flags. GCC cannot load a plugin that is built with a
# sanitizer, and nothing but --train needs these to be offloaded.
loops.o: $(srcdir)/loops.c $(srcdir)/loops.h $(plugin)
	$(AM_V_CC)$(compile_loops) -fplugin=$(plugin) -fplugin-arg-gpuloop-fp=libm || \
	    { echo "gpuloop-calibrate --train will not work in this build" >&2; $(compile_loops); }
