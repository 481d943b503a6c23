AM_CPPFLAGS = -I$(top_srcdir)
AM_CFLAGS = -std=c11 $(WARN_CFLAGS)
