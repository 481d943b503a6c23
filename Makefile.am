ACLOCAL_AMFLAGS = -I build-aux/m4

# In dependency order.
SUBDIRS = \
	cost-model \
	runtime/device \
	runtime/policy \
	runtime \
	plugin \
	cost-model/calibrate \
	cost-model/train \
	report \
	packaging \
	testsuite \
	bench

# The "exec" installs these before the hook below, so that its message comes last.
execdocdir = $(docdir)
nobase_dist_execdoc_DATA = README.md ARCHITECTURE.md CONTRIBUTING.md LICENSE COPYING \
	examples/potential.c \
	examples/halo/halo.c \
	$(addprefix examples/noise/,$(noise_files)) \
	$(addprefix docs/,$(notdir $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg)))
noise_files = CMakeLists.txt Makefile Makefile.am configure.ac field.c field.h main.c meson.build \
	noise.py
dist_man_MANS = man/gpuloop.7 man/gpuloop-calibrate.1 man/gpuloop-report.1
EXTRA_DIST = .clang-format .clang-tidy bootstrap debian runtime/abi.h

# Builds the unit tests without running them.
check-programs: all
	$(MAKE) $(AM_MAKEFLAGS) -C testsuite check-programs

plugin = $(libdir)/gpuloop.so

# GCC opens -fplugin=gpuloop.so through the dynamic loader, which searches /usr/lib but not
# /usr/local/lib for it, and -fplugin=gpuloop in its own plugin directory.
if SYSTEM_LINKS
plugin_link_dirs = /usr/lib $(GCC_PLUGIN_DIR)
plugin_flag = -fplugin=gpuloop.so
else
plugin_link_dirs =
plugin_flag = -fplugin=$(plugin)
endif

install-exec-hook:
	@rm -f "$(DESTDIR)$(libdir)/gpuloop.la" "$(DESTDIR)$(libdir)/libgpuloop.la"
	@for dir in $(plugin_link_dirs); do \
	    test "$(DESTDIR)$$dir" -ef "$(DESTDIR)$(libdir)" && continue; \
	    $(MKDIR_P) "$(DESTDIR)$$dir" && ln -sf "$(plugin)" "$(DESTDIR)$$dir/gpuloop.so" || { \
	        echo "Cannot link the plugin into $$dir: install as root," \
	             "or configure with --disable-system-links." >&2; \
	        exit 1; }; \
	done
	@printf '\ngpuloop is installed. Compile with:\n\n    %s\n\n' \
	    '$(GPULOOP_GCC) -O2 $(plugin_flag) prog.c -lm'

# libtool cannot uninstall without the .la files.
uninstall-local:
	rm -f "$(DESTDIR)$(plugin)" "$(DESTDIR)$(libdir)"/libgpuloop.so*
	for dir in $(plugin_link_dirs); do rm -f "$(DESTDIR)$$dir/gpuloop.so"; done
