AM_CPPFLAGS = -I$(top_srcdir)
AM_CFLAGS = -std=c11 $(WARN_CFLAGS)

check_PROGRAMS =
include unit/device.am
include unit/core.am
include unit/cost.am
