AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(WARN_CFLAGS)

# Unit tests link this, to reach what the library hides.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = \
	abi.h \
	api.c \
	descriptor.h \
	engine.c engine.h \
	expr.h \
	guard.c guard.h \
	guest.h \
	host.c host.h \
	job.h \
	journal.c journal.h \
	kernels.c kernels.h \
	launch.c launch.h \
	log.c log.h \
	mirror.c mirror.h \
	offload.c offload.h \
	run.c run.h \
	settings.c settings.h \
	shadow.c shadow.h \
	site.c site.h \
	spans.c spans.h \
	stage.c stage.h \
	stream.c stream.h \
	tally.c tally.h \
	thread.c thread.h \
	undo.c undo.h \
	unit.c unit.h \
	vector.h \
	verify.c verify.h \
	window.c window.h \
	writeback.c writeback.h
libcore_la_LIBADD = device/libdevice.la policy/libpolicy.la

# Never unloaded: its threads, its fork handler and its exit handler outlive any one user.
lib_LTLIBRARIES = libgpuloop.la
libgpuloop_la_SOURCES =
libgpuloop_la_LIBADD = libcore.la
libgpuloop_la_LDFLAGS = -version-info 1:0:0 -export-symbols-regex '^gpuloop_' \
	-no-undefined -Wl,-z,nodelete
