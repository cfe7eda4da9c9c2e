"""Prints the GFLOP/s that OpenBLAS reaches on large float32 matrices, on one core, at best.

NumPy would not do: it may be built on another BLAS, whose peak on this processor is lower.
"""

import ctypes
import ctypes.util
import os
import time

SIZE = 1536
ROW_MAJOR, AS_STORED = 101, 111

os.environ["OPENBLAS_NUM_THREADS"] = "1"
blas = ctypes.CDLL(ctypes.util.find_library("openblas"))
a, b, c = ((ctypes.c_float * SIZE**2)() for _ in range(3))
for matrix in a, b:
    ctypes.memset(matrix, 0x3F, ctypes.sizeof(matrix))  # each value is about 0.75


def seconds() -> float:
    one, zero, sizes = ctypes.c_float(1), ctypes.c_float(0), [SIZE] * 3
    start = time.process_time()
    blas.cblas_sgemm(ROW_MAJOR, AS_STORED, AS_STORED, *sizes, one, a, SIZE, b, SIZE, zero, c, SIZE)
    return time.process_time() - start


print(2e-9 * SIZE**3 / min(seconds() for _ in range(10)))
