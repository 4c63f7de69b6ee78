"""usage: looked_up.py ctypes|cffi C_LIBRARY [FORTRAN_LIBRARY]
Two ranks call MPI through a foreign function interface, and perhaps its Fortran binding as well."""
import ctypes
import sys

library = ctypes.CDLL(sys.argv[2])
if hasattr(library, "ompi_mpi_comm_world"):
    world, byte = (ctypes.cast(library[f"ompi_mpi_{name}"], ctypes.c_void_p).value for name in ("comm_world", "byte"))
elif "libmpi_abi" in sys.argv[2]:
    world, byte = 0x101, 0x247
else:
    world, byte = 0x44000000, 0x4c00010d
data = ctypes.create_string_buffer(24)
word = ctypes.c_long

if sys.argv[1] == "cffi":
    import cffi
    interface = cffi.FFI()
    interface.cdef("int MPI_Init(long, long), MPI_Bcast(long, long, long, long, long), MPI_Finalize(void);")
    mpi, word = interface.dlopen(sys.argv[2]), int
else:
    mpi = library


def broadcast():
    mpi.MPI_Bcast(*map(word, (ctypes.addressof(data), len(data), byte, 0, world)))


mpi.MPI_Init(word(0), word(0))
for _ in range(3):
    broadcast()
for path in sys.argv[3:]:
    fortran_world = library.MPI_Comm_c2f(ctypes.c_long(world)) if hasattr(library, "ompi_mpi_byte") else world
    ctypes.CDLL(path).mpi_barrier_(ctypes.byref(ctypes.c_int(fortran_world)), ctypes.byref(ctypes.c_int()))
mpi.MPI_Finalize()
