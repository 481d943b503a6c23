AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARN_CFLAGS)

# Includes the cost model. Whoever links it also supplies device_gpu_likely.
noinst_LTLIBRARIES = libpolicy.la
libpolicy_la_SOURCES = \
	policy.h \
	contest.c contest.h \
	feedback.c \
	hardware.c hardware.h \
	history.c history.h \
	launch.c \
	prospects.c prospects.h \
	purse.c purse.h \
	question.h \
	run.c \
	site.c site.h \
	threads.c threads.h
libpolicy_la_LIBADD = $(top_builddir)/cost-model/libcost.la
