! Rank 1 polls from two lines while rank 0 is late, and prints the seconds that it took and its number of turns.
program polling
    use mpi_f08
    implicit none
    integer :: rank, value, turns = 0
    logical :: done = .false., other
    double precision :: began
    type(MPI_Request) :: request, nothing

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Barrier(MPI_COMM_WORLD)
    began = MPI_Wtime()
    if (rank == 0) then
        do while (MPI_Wtime() < began + 0.2d0)
        end do
        call MPI_Send(rank, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    else
        call MPI_Irecv(value, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, request)
        nothing = MPI_REQUEST_NULL
        do while (.not. done)
            turns = turns + 1
            if (mod(turns, 100) == 0) call MPI_Test(nothing, other, MPI_STATUS_IGNORE)
            call MPI_Test(request, done, MPI_STATUS_IGNORE)
        end do
        print *, MPI_Wtime() - began, turns
    end if
    call MPI_Finalize()
end program
