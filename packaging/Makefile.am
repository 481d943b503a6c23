pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = gpuloop.pc

cmakedir = $(libdir)/cmake/gpuloop
dist_cmake_DATA = gpuloop-config.cmake
cmake_DATA = gpuloop-config-version.cmake
