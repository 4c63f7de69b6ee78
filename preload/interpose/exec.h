/* What the wrapper of syscall needs from exec.c. */
#pragma once

/* Our execveat, also where libc has none. */
int exec_below(int folder, const char *path, char *const *arguments, char *const *environment, int flags);
