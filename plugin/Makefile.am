AM_CPPFLAGS = -I$(top_srcdir)
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARN_CFLAGS)

# Everything that does not see GCC, so that it can be tested alone.
noinst_LTLIBRARIES = libplanner.la
libplanner_la_SOURCES =
include ir/sources.am
include analysis/sources.am
include transform/sources.am
include codegen/sources.am
libplanner_la_LIBADD = $(ISL_LIBS) -lm

lib_LTLIBRARIES = gpuloop.la
gpuloop_la_SOURCES =
include gcc/sources.am
gpuloop_la_CPPFLAGS = $(AM_CPPFLAGS) $(GCC_PLUGIN_CPPFLAGS)
gpuloop_la_CXXFLAGS = -std=gnu++14 -fno-rtti -fno-exceptions -fvisibility=hidden $(WARN_CFLAGS)
gpuloop_la_LDFLAGS = -module -avoid-version -export-symbols-regex "^plugin_" -Wl,--gc-sections \
	$(CXX_LIBS)
gpuloop_la_LIBADD = libplanner.la
# As C, since libtool would otherwise name the shared libstdc++.
gpuloop_la_LINK = $(LIBTOOL) $(AM_V_lt) --tag=CC $(AM_LIBTOOLFLAGS) $(LIBTOOLFLAGS) --mode=link \
	$(CC) $(CFLAGS) $(gpuloop_la_LDFLAGS) $(LDFLAGS) -o $@

# GCC refuses a plugin that names a symbol which it lacks, before the plugin can say that it was
# built for another version. So all references are weak, but those of the file that checks, and
# those to the C++ library, which the linker would not take from an archive.
cxx_symbols = _ZSt* _ZNSt* _ZNKSt* _Znw* _Zna* _Zdl* _Zda* __cxa_*
EXTRA_gpuloop_la_DEPENDENCIES = weakened.stamp
CLEANFILES = weakened.stamp
weakened.stamp: $(gpuloop_la_OBJECTS)
	$(AM_V_at)for object in $(filter-out %-plugin.lo,$?); do \
	    $(OBJCOPY) --wildcard $(cxx_symbols:%=--weaken-symbol='!%') --weaken-symbol='*' \
	        gcc/.libs/$$(basename $$object .lo).o || exit; \
	done; touch $@
