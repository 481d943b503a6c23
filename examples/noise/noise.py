"""Calls offloaded C from Python. Run `make libnoise.so` first. usage: noise.py [SIDE]"""
import ctypes
import pathlib
import sys

SOURCES = 4096

library = ctypes.CDLL(str(pathlib.Path(__file__).resolve().with_name("libnoise.so")))
library.field_compute.restype = None
library.field_mean.restype = ctypes.c_double

side = int(sys.argv[1]) if len(sys.argv) > 1 else 1024
level = (ctypes.c_float * (side * side))()
library.field_compute(side, SOURCES, level)
print(f"mean level {library.field_mean(side, level):.2f} dB")
