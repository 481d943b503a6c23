AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE
AM_CFLAGS = -std=c11 $(WARN_CFLAGS)

bin_PROGRAMS = gpuloop-report
gpuloop_report_SOURCES = \
	main.c \
	plot.c plot.h \
	print.h print-html.c print-json.c print-text.c \
	reader.c reader.h \
	record.c record.h \
	summary.c summary.h \
	trace.c trace.h \
	wording.c wording.h
gpuloop_report_LDADD = $(JANSSON_LIBS) -lm
