/* Moves a descriptor that we keep out of the host's way. Callers hold the set-up lock. */
#pragma once

/* Closes `fd`, which may be minus an error number. Returns the new descriptor, or minus an error number. */
long descriptor_move_high(long fd);
