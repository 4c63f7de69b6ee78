/* How this subject's wrappers are written. In the expression, `host` is the call and a to f are its
 * arguments.
 *
 * The linker sends the library's own calls of NAME to __wrap_NAME, so they are neither timed nor counted. */
#pragma once

#include "preload/sample/system.h"
#include "preload/subjects/io/calls.h"

#define IO_BODY(next, expression) \
    { \
        const struct host_call call_ = {next, CALLER_FRAME(), {a, b, c, d, e, f}}, *host = &call_; \
        return expression; \
    }

#define OWN_CALL(name, direction) \
    static ALWAYS_INLINE word_function *next_##name(void) \
    { \
        return NEXT_NAMED(#name); \
    } \
    word_function __wrap_##name; \
    long __wrap_##name(long a, long b, long c, long d, long e, long f) \
    { \
        long result = next_##name()(a, b, c, d, e, f); \
        if ((direction) != IO_NO_DATA) \
            count_own_traffic((direction) == IO_WRITES, result); \
        return result; \
    }

#define WRAP(name, expression) \
    OWN_CALL(name, IO_NO_DATA) WORD_WRAPPER(name) IO_BODY(next_##name(), expression)
#define WRAP_SINCE(name, version, expression) \
    OWN_CALL(name, IO_NO_DATA) RECENT_WORD_WRAPPER(name, version) IO_BODY(next_##name(), expression)
