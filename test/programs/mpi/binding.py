"""The calls of binding.cpp, through mpi4py."""
from array import array

from mpi4py import MPI  # MPI_Init_thread()


def exchange(world, inbox, outbox):
    receive = world.Irecv(inbox, MPI.ANY_SOURCE)  # MPI_Irecv()
    send = world.Isend(outbox[:10], 1 - world.rank)  # MPI_Isend()
    MPI.Request.Waitall([receive, send])  # MPI_Waitall()


def main():
    world, inbox, outbox = MPI.COMM_WORLD, memoryview(array("i", [0] * 100)), memoryview(array("i", [1] * 100))
    for _ in range(3):
        exchange(world, inbox, outbox)
    if world.rank == 0:
        world.Send(outbox[:5], 1)  # MPI_Send()
    else:
        world.Recv(inbox, 0)  # MPI_Recv()
    world.Allgather(MPI.IN_PLACE, inbox[:8])  # MPI_Allgather()
    world.Allreduce(outbox[:2], inbox[:2])  # MPI_Allreduce()
    assert inbox[0] == 2
    file = MPI.File.Open(world, "data", MPI.MODE_CREATE | MPI.MODE_WRONLY)  # MPI_File_open()
    file.Write_all(outbox[:6])  # MPI_File_write_all()
    file.Close()  # MPI_File_close()
    MPI.Finalize()  # MPI_Finalize()


main()
