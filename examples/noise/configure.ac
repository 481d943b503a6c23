AC_INIT([noise], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_SEARCH_LIBS([log10f], [m])
PKG_CHECK_MODULES([GPULOOP], [gpuloop],
    [GPULOOP_CFLAGS="$GPULOOP_CFLAGS -fplugin-arg-gpuloop-fp=libm"],
    [AC_MSG_WARN([building without gpuloop])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
