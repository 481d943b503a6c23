AM_CPPFLAGS = -I$(top_srcdir)
AM_CFLAGS = -std=c11 $(WARN_CFLAGS)

check_PROGRAMS = lib/have-opencl
lib_have_opencl_LDADD = -ldl

include unit/device.am
include unit/core.am
include unit/cost.am

EXTRA_DIST = \
	.clang-format \
	.clang-tidy \
	README.md \
	checkers \
	released \
	config \
	generator \
	gpuloop.exec \
	gpuloop.remarks \
	gpuloop.scripts \
	gpuloop.unit \
	include \
	lib/dg-directives.exp \
	lib/dg-test.exp \
	lib/gpuloop.exp \
	lib/script.sh \
	planted \
	run-tests

stage = $(abs_builddir)/stage

# Tests use an installed copy, as users do. README.md describes ONLY, EXCEPT, LEVELS and JOBS.
check-local: $(check_PROGRAMS)
	@rm -rf "$(stage)"
	@$(MAKE) $(AM_MAKEFLAGS) -C $(top_builddir) install DESTDIR="$(stage)" >stage.log 2>&1 || \
	    { cat stage.log; exit 1; }
	@TEST_CC='$(GPULOOP_GCC)' TEST_PREFIX='$(stage)$(exec_prefix)' \
	    TEST_BINDIR='$(stage)$(bindir)' TEST_LIBDIR='$(stage)$(libdir)' \
	    TEST_SRCDIR='$(abs_top_srcdir)' TEST_BUILDDIR='$(abs_top_builddir)' \
	    TEST_UNITS='$(filter unit/%,$(check_PROGRAMS))' \
	    TEST_ONLY='$(ONLY)' TEST_EXCEPT='$(EXCEPT)' \
	    TEST_LEVELS='$(LEVELS)' TEST_JOBS='$(JOBS)' \
	    $(SHELL) $(srcdir)/run-tests

check-programs: $(check_PROGRAMS)

CLEANFILES = gpuloop.failures gpuloop.log gpuloop.sum stage.log

clean-local:
	rm -rf cache stage work
