AM_CPPFLAGS = -I$(top_srcdir)
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARN_CFLAGS)

# Everything that does not see GCC, so that it can be tested alone.
noinst_LTLIBRARIES = libplanner.la
libplanner_la_SOURCES = \
	ir/arena.c \
	ir/arena.h \
	ir/build.c \
	ir/build.h \
	ir/ir.c \
	ir/ir.h \
	ir/libm.c \
	ir/libm.h \
	ir/predicate.c \
	ir/predicate.h \
	ir/print.c \
	ir/rewrite.c \
	ir/rewrite.h \
	ir/simplify.c \
	ir/slice.c \
	ir/slice.h \
	ir/verify.c \
	analysis/access.c \
	analysis/access.h \
	analysis/classify.c \
	analysis/classify.h \
	analysis/delinearise.c \
	analysis/dependence.c \
	analysis/dependence.h \
	analysis/distribute.c \
	analysis/obstacle.c \
	analysis/obstacle.h \
	analysis/poly.c \
	analysis/poly.h \
	analysis/reduction.c \
	analysis/reduction.h \
	analysis/root.c \
	analysis/root.h \
	analysis/trip.c \
	analysis/trip.h \
	transform/atomics.c \
	transform/carry.c \
	transform/choices.c \
	transform/count.c \
	transform/forward.c \
	transform/hoist.c \
	transform/inline.c \
	transform/isolate.c \
	transform/lower.c \
	transform/moves.c \
	transform/privatise.c \
	transform/promote.c \
	transform/recursion.c \
	transform/sink.c \
	transform/transform.h \
	codegen/combine.c \
	codegen/connect.c \
	codegen/cost.c \
	codegen/descriptor.c \
	codegen/descriptor.h \
	codegen/driver.c \
	codegen/estimate.c \
	codegen/estimate.h \
	codegen/expression.c \
	codegen/exprs.c \
	codegen/exprs.h \
	codegen/footprint.c \
	codegen/guess.c \
	codegen/kernel.c \
	codegen/layout.c \
	codegen/names.c \
	codegen/nest.c \
	codegen/nest.h \
	codegen/prelude.c \
	codegen/prelude.h \
	codegen/printer.h \
	codegen/range.c \
	codegen/range.h \
	codegen/region.c \
	codegen/region.h \
	codegen/remark.c \
	codegen/remark.h \
	codegen/schedule.c \
	codegen/schedule.h \
	codegen/statement.c \
	codegen/twin.c
libplanner_la_LIBADD = $(ISL_LIBS) -lm

lib_LTLIBRARIES = gpuloop.la
gpuloop_la_SOURCES = \
	gcc/choose.cc \
	gcc/dead.cc \
	gcc/dump.cc \
	gcc/emit.cc \
	gcc/guard.cc \
	gcc/lift-call.cc \
	gcc/lift-flow.cc \
	gcc/lift-memory.cc \
	gcc/lift-value.cc \
	gcc/openmp.cc \
	gcc/options.cc \
	gcc/pass.cc \
	gcc/plugin.cc \
	gcc/shape.cc \
	gcc/spill.cc \
	gcc/unit.cc \
	gcc/choose.h \
	gcc/dead.h \
	gcc/dump.h \
	gcc/emit.h \
	gcc/gcc.h \
	gcc/guard.h \
	gcc/lift.h \
	gcc/lifter.h \
	gcc/openmp.h \
	gcc/options.h \
	gcc/pass.h \
	gcc/spill.h \
	gcc/unit.h
gpuloop_la_CPPFLAGS = $(AM_CPPFLAGS) $(GCC_PLUGIN_CPPFLAGS)
gpuloop_la_CXXFLAGS = -std=gnu++14 -fno-rtti -fno-exceptions -fvisibility=hidden $(WARN_CFLAGS)
gpuloop_la_LDFLAGS = -module -avoid-version
gpuloop_la_LIBADD = libplanner.la
