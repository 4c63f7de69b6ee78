/* The exported MPI functions, two for each row of calls.def. Fortran's bindings call PMPI_NAME
 * directly, so that name is wrapped too, and intercept.c counts only the outermost.
 *
 * They carry a symbol version that is not the default. Calls bind to them all the same, but dlsym does
 * not find them, so a program that probes for MPI gets the truth. What it finds in MPI's library are two more
 * for each row, the stand-ins of lookups.h. */
#include "preload/interpose/next.h"
#include "preload/sample/arch.h"
#include "preload/subjects/mpi/lookups.h"
#include "preload/subjects/mpi/poll_call.h"

#define WORDS_0(type)
#define WORDS_1(type) type a1
#define WORDS_2(type) WORDS_1(type), type a2
#define WORDS_3(type) WORDS_2(type), type a3
#define WORDS_4(type) WORDS_3(type), type a4
#define WORDS_5(type) WORDS_4(type), type a5
#define WORDS_6(type) WORDS_5(type), type a6
#define WORDS_7(type) WORDS_6(type), type a7
#define WORDS_8(type) WORDS_7(type), type a8
#define WORDS_9(type) WORDS_8(type), type a9
#define WORDS_10(type) WORDS_9(type), type a10
#define WORDS_11(type) WORDS_10(type), type a11
#define WORDS_12(type) WORDS_11(type), type a12
#define WORDS_13(type) WORDS_12(type), type a13

/* The arguments after the last are left unset: they are passed on, and never read. */
#define ENTRY(function, name, arity, spelling) \
    int function(WORDS_##arity(long)) \
    { \
        union { \
            long given[(arity) + 1]; \
            long all[MAX_ARGUMENTS + 1]; \
        } arguments; \
        __builtin_memcpy(arguments.given, (long[]){0, WORDS_##arity()}, sizeof arguments.given); \
        return (is_poll_##name ? mpi_poll : mpi_intercept)(&call_##name, &row_##name, spelling, \
                                                           arguments.all, CALLER_FRAME()); \
    }

#define WRAPPER(prefix, name, arity, spelling) \
    static ENTRY(stand_in_##prefix##name, name, arity, AS_LOOKED_UP_##spelling) \
        EXPORT ENTRY(hotbin_local_##prefix##name, name, arity, AS_##spelling) __asm__( \
            ".symver hotbin_local_" #prefix #name ", " #prefix #name "@HOTBIN_MPI");

#define ROW(name, arity, roles, rule, has_large_counts) \
    _Static_assert(sizeof(roles) == (arity) + 1, "MPI_" #name " needs one role per argument"); \
    _Static_assert(sizeof("PMPI_" #name) <= MAX_CALL_NAME_BYTES, "MPI_" #name " is too long"); \
    static const struct call_row row_##name = {"PMPI_" #name, roles, rule, has_large_counts}; \
    static struct call call_##name; \
    enum { is_poll_##name = IS_POLL(rule) }; \
    WRAPPER(MPI_, name, arity, MPI) \
    WRAPPER(PMPI_, name, arity, PMPI)

#define CALL(name, arity, roles, rule) ROW(name, arity, roles, rule, false)
#define LARGE(name, arity, roles, rule) CALL(name, arity, roles, rule) ROW(name##_c, arity, roles, rule, true)
#define CALL_4 CALL
#define LARGE_4 LARGE
#define CALL_5 CALL
#define LARGE_5 LARGE

#include "preload/subjects/mpi/calls.def"

/* As code and not as a table, so that a program without MPI pays for no relocation. */
void list_mpi_stand_ins(stand_in_adder *add)
{
#undef ROW
#define ROW(call, ...) \
    add(row_##call.name + 1, stand_in_MPI_##call, hotbin_local_MPI_##call); \
    add(row_##call.name, stand_in_PMPI_##call, hotbin_local_PMPI_##call);
#include "preload/subjects/mpi/calls.def"
}
