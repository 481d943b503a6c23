AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE \
	-DGPULOOP_LIBDIR='"$(libdir)"' -DGPULOOP_GCC='"$(GPULOOP_GCC)"'
AM_CFLAGS = -std=c11 -pthread $(WARN_CFLAGS)

bin_PROGRAMS = gpuloop-calibrate
gpuloop_calibrate_SOURCES = \
	main.c \
	check.c check.h \
	fit.c fit.h \
	measure.h measure-device.c measure-host.c measure-threads.c \
	stopwatch.c stopwatch.h \
	train.c train.h \
	trials.c trials.h
gpuloop_calibrate_LDADD = \
	$(top_builddir)/runtime/libcore.la \
	-ldl -lm
