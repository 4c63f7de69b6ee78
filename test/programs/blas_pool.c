/* Spins as OpenBLAS's pool does, under its name and without a call. */
static __attribute__((noinline)) void blas_thread_server(void)
{
    for (volatile long i = 0; i < 200000000; i++)
        continue;
}

int main(void)
{
    blas_thread_server();
    return 0;
}
