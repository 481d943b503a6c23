AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE -DGPULOOP_HELPER_DIR='"$(pkglibexecdir)"'
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARN_CFLAGS)

# A shared library that includes libdevice needs -z nodelete: copy threads outlive calls.
noinst_LTLIBRARIES = libdevice.la
libdevice_la_LIBADD = -lpthread
libdevice_la_SOURCES = \
	device.h shelter.h protocol.h \
	buffer.c buffer.h \
	cache.c cache.h \
	channel.c channel.h \
	command.c \
	copy-threads.c copy-threads.h \
	group-shape.c group-shape.h \
	host-memory.c host-stream.c \
	program.c program.h \
	rank.c rank.h \
	select.c \
	spawn.c spawn.h locate.c \
	start.c \
	transfer.c \
	wait.c wait.h

pkglibexec_PROGRAMS = gpuloop-device
gpuloop_device_LDADD = libdevice.la -ldl
gpuloop_device_SOURCES = \
	helper/builder.c helper/builder.h \
	helper/executor.c helper/executor.h \
	helper/launcher.c helper/launcher.h \
	helper/lifeline.c helper/lifeline.h \
	helper/main.c \
	helper/memory.c helper/memory.h \
	helper/opencl.c helper/opencl.h \
	helper/serve.c helper/serve.h \
	helper/session.c helper/session.h \
	helper/stopwatch.c helper/stopwatch.h \
	helper/survey.c helper/survey.h \
	helper/timeline.c helper/timeline.h
