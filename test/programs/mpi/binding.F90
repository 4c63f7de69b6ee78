! The calls of binding.cpp, through mpif.h, `use mpi` (-DUSE_MPI) or `use mpi_f08` (-DUSE_F08).
program binding
#if defined(USE_F08)
   use mpi_f08
   implicit none
   type(MPI_Request) :: requests(2)
   type(MPI_File) :: file
#elif defined(USE_MPI)
   use mpi
   implicit none
   integer :: requests(2), file
#else
   implicit none
   include 'mpif.h'
   integer :: requests(2), file
#endif
   integer :: rank, error, step, inbox(100), outbox(100)

   outbox = 1
   call MPI_Init(error)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
   do step = 1, 3
      call MPI_Irecv(inbox, 100, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, requests(1), error)
      call MPI_Isend(outbox, 10, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(2), error)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
   end do
   if (rank == 0) call MPI_Send(outbox, 5, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
   if (rank == 1) call MPI_Recv(inbox, 100, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
   call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, inbox, 4, MPI_INTEGER, MPI_COMM_WORLD, error)
   call MPI_Allreduce(outbox, inbox, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
   if (inbox(1) /= 2) stop 1
   call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
   call MPI_File_write_all(file, outbox, 6, MPI_INTEGER, MPI_STATUS_IGNORE, error)
   call MPI_File_close(file, error)
   call MPI_Finalize(error)
end program
