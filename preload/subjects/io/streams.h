/* stdio makes its system calls inside libc, where no wrapper sees them. But every stream reaches them through
 * a table of functions, so we put ours there, and printf and getc cost nothing more. */
#pragma once

/* Once, at start-up. Where the tables are not as expected, they are left alone. */
void streams_watch(void);
