/* Put in front of a real MPI, it claims a version of the standard ABI, while the native symbols are there
 * too. */
#ifndef MAJOR
#define MAJOR 2
#endif

int MPI_Abi_get_version(int *major, int *minor)
{
    *major = MAJOR;
    *minor = MAJOR < 0 ? -1 : 0;
    return 0;
}
