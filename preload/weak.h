/* A program may look for MPI or OpenMP through a weak symbol, and must not take our wrappers for them. */
#pragma once

/* At start-up: clears each weak reference that nothing but our library satisfies. */
void hide_from_weak_references(void);
