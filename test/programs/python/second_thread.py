"""Rank 0 sends while its second thread holds the GIL in a C call. That call ends only once rank 1 has the message,
or after the seconds given. So a send that needs the GIL is late by that long, and with no limit the job hangs."""
import ctypes
import os
import struct
import sys
import threading
from functools import partial
from operator import methodcaller
from select import POLLIN

from mpi4py import MPI

world, message = MPI.COMM_WORLD, bytearray(8)
if world.rank == 0:
    os.mkfifo("answer")
world.Barrier()
answer = os.open("answer", os.O_RDWR)
world.Barrier()

if world.rank == 0:
    # A call through PyDLL keeps the GIL, as one into json or re would.
    libc, go = ctypes.PyDLL(None), threading.Lock()
    waited_for = ctypes.create_string_buffer(struct.pack("ihh", answer, POLLIN, 0))

    def wait_for_answer():
        go.acquire()
        print("answered" if libc.poll(waited_for, 1, int(sys.argv[1]) * 1000) else "no answer")

    go.acquire()
    other = threading.Thread(target=wait_for_answer)
    other.start()
    # No Python code runs between these, so the other thread gets the GIL just when the send lets go of it.
    steps = go.release, partial(libc.usleep, 100_000), partial(world.Send, message, 1)
    list(map(methodcaller("__call__"), steps))  # MPI_Send()
    other.join()
else:
    world.Recv(message, 0)
    os.write(answer, b"!")
