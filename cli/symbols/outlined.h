/* clang names the outlined body of a directive only ".omp_outlined.", in every file. Its owner is the
 * function whose code takes its address. */
#pragma once

#include <gelf.h>

#include "cli/base/memory.h"

/* For each address that `users` has with the value 0, sets that to the address of an instruction that refers
 * to it. */
void find_users_of(Elf *elf, struct map *users);
