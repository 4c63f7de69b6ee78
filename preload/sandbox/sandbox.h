/* A host may forbid its own process system calls, or the cycle counter. We give up what it forbids
 * beforehand. If we cannot sample without that, the profile ends there and the library falls silent. Not for
 * the sampling handler. */
#pragma once

#include <stdbool.h>

/* At start-up: finds out what a filter from before the exec forbids. False if we cannot work under it. */
bool sandbox_probe(void);

/* Before the host's call of that name, with its arguments. */
void sandbox_before_prctl(int option, long a, long b);
void sandbox_before_seccomp(unsigned operation, unsigned flags, long argument);

/* False if loading the library could kill a program that this thread now starts. */
bool sandbox_admits_child(void);
