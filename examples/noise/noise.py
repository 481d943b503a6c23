"""Calls offloaded C from Python. Run `make libwaves.so` first. usage: waves.py [SIDE]"""
import ctypes
import pathlib
import sys

SOURCES = 512

library = ctypes.CDLL(str(pathlib.Path(__file__).resolve().with_name("libwaves.so")))
library.field_compute.restype = None
library.field_energy.restype = ctypes.c_double

side = int(sys.argv[1]) if len(sys.argv) > 1 else 1024
height = (ctypes.c_float * (side * side))()
library.field_compute(side, SOURCES, height)
print(f"mean energy {library.field_energy(side, height):.3g}")
