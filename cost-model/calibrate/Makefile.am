AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE \
	-DGPULOOP_LIBDIR='"$(libdir)"' -DGPULOOP_GCC='"$(GPULOOP_GCC)"'
AM_CFLAGS = -std=c11 -pthread $(WARN_CFLAGS)

bin_PROGRAMS = gpuloop-calibrate
gpuloop_calibrate_SOURCES = \
	main.c \
	check.c check.h \
	measure.h measure-device.c measure-host.c \
	stopwatch.c stopwatch.h
gpuloop_calibrate_LDADD = \
	$(top_builddir)/cost-model/libcost.la \
	$(top_builddir)/runtime/device/libdevice.la \
	-ldl -lm
