#include "preload/subjects/subjects.h"

const struct module_pattern mpi_modules[] = {
    {"libmpi_mpifh", ROLE_BINDING},
    {"libmpi_usempi", ROLE_BINDING},
    {"libmpi_cxx", ROLE_BINDING},
    {"libmpichfort", ROLE_BINDING},
    {"libmpifort", ROLE_BINDING},
    {"libmpichcxx", ROLE_BINDING},
    {"libmpicxx", ROLE_BINDING},
    {"libmpitrampoline", ROLE_BINDING},
    {"libmpiwrapper", ROLE_BINDING},
    {"libmpi.so", ROLE_MPI},
    {"libmpich.so", ROLE_MPI},
    {"libmca_common", ROLE_MPI},
    {"mca_", ROLE_MPI},
    {"libmpi_abi.so", ROLE_MPI},
    {"libopen_mpi.so", ROLE_MPI},
    {"liblsb.so", ROLE_MPI}, /* Its messages are not the program's. */
    {"MPI.", ROLE_MPI4PY},
    {"libffi", ROLE_FFI},
    {"_ctypes.", ROLE_FFI},
    {"_cffi_backend.", ROLE_FFI},
    {NULL},
};

void open_call_replace_frames(struct sampled_thread *thread, struct cursor *cursor)
{
    struct mpi_state *state = &states_of(thread)->mpi;
    bool is_in_call = is_in_open_call(&state->call, cursor->sp);

    state->sampled = SAMPLED_ELSEWHERE;
    if (state->polling.site)
        polling_take_vote(&state->polling, is_in_call ? 0 : cursor->pc);
    if (is_in_call) {
        *cursor = cursor_from_frame(state->call.frame);
        walk_out_of(ROLE_BINDING, cursor, thread->stack);
        if (state->call.is_poll && state->polling.site)
            state->sampled = SAMPLED_IN_POLL;
    } else if (polling_is_idle(thread)) {
        state->sampled = SAMPLED_BETWEEN_POLLS;
    } else {
        return;
    }
    thread->call_stack.frames[0] =
        (struct frame){is_in_call ? state->call.label : state->polling.label, MODULE_LABEL};
    thread->call_stack.depth = 1;
}

void open_call_finish_stack(struct sampled_thread *thread)
{
    const struct mpi_state *state = &states_of(thread)->mpi;

    if (state->sampled != SAMPLED_ELSEWHERE)
        polling_settle_stack(thread, state->sampled == SAMPLED_IN_POLL);
}
