AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(WARN_CFLAGS)

# Unit tests link this, to reach what the library hides.
noinst_LTLIBRARIES = libcore.la
include sources.am
include log/sources.am
include memory/sources.am
libcore_la_LIBADD = device/libdevice.la policy/libpolicy.la

# Never unloaded: its threads, its fork handler and its exit handler outlive any one user.
lib_LTLIBRARIES = libgpuloop.la
libgpuloop_la_SOURCES =
libgpuloop_la_LIBADD = libcore.la
libgpuloop_la_LDFLAGS = -version-info 1:0:0 -export-symbols-regex '^gpuloop_' \
	-no-undefined -Wl,-z,nodelete
