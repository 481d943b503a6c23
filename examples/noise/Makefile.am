bin_PROGRAMS = waves
waves_SOURCES = main.c field.c field.h
waves_CFLAGS = $(GPULOOP_CFLAGS)
