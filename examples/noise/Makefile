CC = gcc
CFLAGS = -O2 $(shell pkg-config --cflags gpuloop) -fplugin-arg-gpuloop-fp=libm
LDLIBS = -lm

noise: main.o field.o
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@

main.o field.o: field.h

# For noise.py. Without the second flag, a loop that calls an exported function stays on the host.
libnoise.so: field.c field.h
	$(CC) $(CFLAGS) -fPIC -fno-semantic-interposition -shared $< $(LDLIBS) -o $@
