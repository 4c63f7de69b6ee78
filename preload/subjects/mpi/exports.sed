# What a row of calls.def exports.
s/^CALL[_45]*(\([^,]*\),.*/MPI_\1\nPMPI_\1/p
s/^LARGE[_45]*(\([^,]*\),.*/MPI_\1\nPMPI_\1\nMPI_\1_c\nPMPI_\1_c/p
