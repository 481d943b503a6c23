# find_package(gpuloop) defines GPULOOP_PLUGIN, and:
#
#   gpuloop_enable(TARGET [ARGUMENT...])
#
# This compiles TARGET's C files with the plugin. An ARGUMENT is written either as `fp=libm` or as
# `-fplugin-arg-gpuloop-fp=libm`. Those in the list GPULOOP_ARGUMENTS are added for every target.

get_filename_component(GPULOOP_PLUGIN "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(GPULOOP_PLUGIN "${GPULOOP_PLUGIN}/../../gpuloop.so" ABSOLUTE)
set(GPULOOP_PLUGIN "${GPULOOP_PLUGIN}" CACHE INTERNAL "The gpuloop plugin")
set(GPULOOP_ARGUMENTS "" CACHE STRING "Arguments of gpuloop for every target, as in advice;fp=libm")

function(gpuloop_enable target)
  if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU")
    message(WARNING "gpuloop needs GCC, so ${target} is built without it; set CC=gcc")
    return()
  endif()
  set(flags "-fplugin=${GPULOOP_PLUGIN}")
  foreach(argument ${ARGN} ${GPULOOP_ARGUMENTS})
    string(REGEX REPLACE "^-fplugin-arg-gpuloop-" "" argument "${argument}")
    list(APPEND flags "-fplugin-arg-gpuloop-${argument}")
  endforeach()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:${flags}>")
  # Link-time optimisation offloads the loops that call into other files.
  target_link_options(${target} PRIVATE "$<$<LINK_LANG_AND_ID:C,GNU>:${flags}>")
endfunction()
