AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE -DGPULOOP_SYSCONFDIR='"$(sysconfdir)"'
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARN_CFLAGS)

noinst_LTLIBRARIES = libcost.la
libcost_la_SOURCES = \
	classifier.c classifier.h \
	files.c files.h \
	machine.c machine.h \
	model.c model.h \
	rates.c rates.h \
	profile.h profile-defaults.c profile-read.c profile-write.c \
	profile-keys.c profile-keys.h \
	sample.h
