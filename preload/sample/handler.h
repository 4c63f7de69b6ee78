/* The sampling signal and its handler.
 *
 * The signal is 33, which glibc reserves for passing setuid on to all threads. So glibc lets no host
 * block, ignore, catch or wait for it, and every signal that a host can name stays the host's. What
 * glibc itself sends is passed on to its handler. */
#pragma once

#include "preload/sample/thread.h"

enum { SAMPLE_SIGNAL = 33 };
#define SAMPLE_SIGNAL_BIT SIGNAL_BIT(SAMPLE_SIGNAL)

/* The value of a timer's signal. */
enum timer_purpose { TIMER_SAMPLES, TIMER_WATCHES_WAIT, TIMER_FINDS_KERNEL_TIME };

/* Installs the handler. Call it again after glibc may have started its first thread, since glibc
 * installs its own then. */
bool handler_claim_signal(void);

/* The handler that the kernel has for the signal now. */
const void *handler_in_force(void);
