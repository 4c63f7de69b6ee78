"""As polling.c, from mpi4py."""
import sys
import time

from mpi4py import MPI

world = MPI.COMM_WORLD


def work(seconds):
    began = time.monotonic()
    while time.monotonic() < began + seconds:
        pass
    return time.monotonic() - began


def by_test():
    request = world.irecv(source=0)
    while not request.test()[0]:
        pass


def by_iprobe():
    while not world.Iprobe(source=0, tag=MPI.ANY_TAG):
        time.time()
    world.recv(source=0)


def by_testall():
    requests = [world.Irecv(bytearray(100), source=0)]
    while not MPI.Request.Testall(requests):
        pass


def by_sleep():
    while not world.iprobe(source=0):
        time.sleep(1e-5)
    world.recv(source=0)


def by_work():
    worked = 0
    while not world.iprobe(source=0):
        worked += work(5e-6)
    world.recv(source=0)
    return worked


for way in sys.argv[2:]:
    world.Barrier()
    began = time.monotonic()
    if world.rank == 0:
        work(float(sys.argv[1]))
        world.send(0, dest=1)
    else:
        worked = globals()[way]() or 0
        print(way, time.monotonic() - began, worked, 0)
