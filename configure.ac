AC_INIT([gpuloop], [0.1.0])
AC_PREREQ([2.69])
AC_CONFIG_SRCDIR([runtime/abi.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl There is no config.h, because GCC's plugin headers bring their own. Sources get
dnl GPULOOP_VERSION on the command line.
AC_DEFINE_UNQUOTED([GPULOOP_VERSION], ["$PACKAGE_VERSION"])

dnl ---- Compilers: a plugin shares GCC's C++ ABI, so both default to the GCC it plugs into. ----

AC_ARG_WITH([gcc],
    [AS_HELP_STRING([--with-gcc=gcc-N], [the compiler to plug into @<:@gcc@:>@])],
    [GPULOOP_GCC=$withval], [GPULOOP_GCC=gcc])
AS_CASE([$GPULOOP_GCC],
    [yes|no|''], [AC_MSG_ERROR([--with-gcc needs a compiler, as in --with-gcc=gcc-12])])
AC_SUBST([GPULOOP_GCC])

AC_MSG_CHECKING([for the GCC to plug into])
gcc_version=$($GPULOOP_GCC -dumpfullversion 2>&AS_MESSAGE_LOG_FD) ||
    AC_MSG_ERROR(['$GPULOOP_GCC' is missing or is not GCC; install it, or name another with --with-gcc])
gcc_major=${gcc_version%%.*}
AC_MSG_RESULT([$GPULOOP_GCC $gcc_version])

: "${CC:=$GPULOOP_GCC}"
: "${CXX:=$(echo "$GPULOOP_GCC" | sed 's,gcc\(@<:@^/@:>@*\)$,g++\1,')}"
AC_PROG_CC
AC_PROG_CXX
AC_LANG_PUSH([C++])
AC_MSG_CHECKING([whether $CXX works])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <vector>]])], [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([the C++ compiler '$CXX' does not work; install g++-$gcc_major, or set CXX])])
dnl Loading libstdc++.so would add a millisecond to every compilation.
AC_MSG_CHECKING([whether a plugin can hold its own C++ library])
saved_LDFLAGS=$LDFLAGS
LDFLAGS="$LDFLAGS -shared -fPIC -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <string>]], [[return std::to_string(1).find("1");]])],
    [AC_MSG_RESULT([yes]); CXX_LIBS="-Wc,-static-libgcc -Wl,-Bstatic,-lstdc++,-Bdynamic"],
    [AC_MSG_RESULT([no]); CXX_LIBS=-lstdc++])
LDFLAGS=$saved_LDFLAGS
AC_SUBST([CXX_LIBS])
AC_LANG_POP([C++])
AM_PROG_AR
AC_CHECK_TOOL([OBJCOPY], [objcopy], [:])
AC_PROG_LN_S
LT_INIT([disable-static])
AC_SUBST([AM_LIBTOOLFLAGS], [--silent])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARN_CFLAGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_ARG_VAR([BENCH_ARCH], [the -march flag for bench/ @<:@-march=x86-64-v3 on x86-64@:>@])
AS_CASE([$host_cpu], [x86_64], [: "${BENCH_ARCH=-march=x86-64-v3}"])

dnl ---- Headers and libraries. ----

AC_CHECK_HEADER([gmp.h], [],
    [AC_MSG_ERROR([gmp.h is missing; install libgmp-dev (Fedora: gmp-devel)])])

GCC_PLUGIN_DIR=$($GPULOOP_GCC -print-file-name=plugin)
AC_MSG_CHECKING([for GCC's plugin headers])
AS_IF([test -f "$GCC_PLUGIN_DIR/include/gcc-plugin.h"], [AC_MSG_RESULT([$GCC_PLUGIN_DIR/include])],
    [AC_MSG_ERROR([gcc-plugin.h is missing; install gcc-$gcc_major-plugin-dev (Fedora: gcc-plugin-devel)])])
AC_SUBST([GCC_PLUGIN_DIR])
AC_SUBST([GCC_PLUGIN_CPPFLAGS], ["-isystem $GCC_PLUGIN_DIR/include"])

dnl GPULOOP_NEED_LIBRARY(VARIABLE, LIBRARY, HEADER, FUNCTION, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([GPULOOP_NEED_LIBRARY], [
    AC_CHECK_HEADER([$3], [AC_CHECK_LIB([$2], [$4], [$1=-l$2])])
    AS_IF([test -z "$$1"], [AC_MSG_ERROR([$2 is missing; install $5 (Fedora: $6)])])
    AC_SUBST([$1])])
GPULOOP_NEED_LIBRARY([ISL_LIBS], [isl], [isl/ctx.h], [isl_ctx_alloc], [libisl-dev], [isl-devel])
GPULOOP_NEED_LIBRARY([JANSSON_LIBS], [jansson], [jansson.h], [json_loadb],
    [libjansson-dev], [jansson-devel])

dnl The ICD loader is opened at run time, so only its headers are needed here.
AC_CHECK_HEADER([CL/cl.h], [],
    [AC_MSG_ERROR([CL/cl.h is missing; install opencl-c-headers (Fedora: opencl-headers)])],
    [#define CL_TARGET_OPENCL_VERSION 120])

dnl ---- Installation. ----

AC_ARG_ENABLE([system-links],
    [AS_HELP_STRING([--enable-system-links],
        [link the plugin into /usr/lib and GCC's plugin directory, so that -fplugin=gpuloop.so
         and -fplugin=gpuloop find it @<:@yes if the prefix is /usr or /usr/local@:>@])],
    [],
    [AS_CASE([${prefix%/}], [NONE|/usr|/usr/local], [enable_system_links=yes])])
AM_CONDITIONAL([SYSTEM_LINKS], [test "$enable_system_links" = yes])

AC_CONFIG_FILES([
    Makefile
    cost-model/Makefile
    runtime/device/Makefile
    runtime/policy/Makefile
    runtime/Makefile
    cost-model/calibrate/Makefile
    cost-model/train/Makefile
    plugin/Makefile
    report/Makefile
    packaging/Makefile
    packaging/gpuloop.pc
    packaging/gpuloop-config-version.cmake
    testsuite/Makefile
    bench/Makefile
])
AC_OUTPUT
