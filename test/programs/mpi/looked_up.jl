# Two ranks call the MPICH that the argument names, with plain ccall.
const library = ARGS[1]
const world, byte = Cint(0x44000000), Cint(0x4c00010d)

function broadcast(data)
    ccall((:MPI_Bcast, library), Cint, (Ptr{UInt8}, Cint, Cint, Cint, Cint), data, length(data), byte, 0, world)
end

ccall((:MPI_Init, library), Cint, (Ptr{Cvoid}, Ptr{Cvoid}), C_NULL, C_NULL)
for _ in 1:3
    broadcast(zeros(UInt8, 24))
end
ccall((:MPI_Finalize, library), Cint, ())
