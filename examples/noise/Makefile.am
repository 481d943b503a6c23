bin_PROGRAMS = noise
noise_SOURCES = main.c field.c field.h
noise_CFLAGS = $(GPULOOP_CFLAGS)
