/* For loader.c. */
#include <stdio.h>

int run_all(void)
{
    int members = 0;

#pragma omp parallel num_threads(2) reduction(+ : members)
    members++;
    return printf("%d\n", members);
}
