#include "preload/mpi/python.h"

#include <dlfcn.h>

/* clang-format off */
#define PYTHON_FUNCTIONS(X) \
    X(int, Py_IsInitialized, (void)) \
    X(void *, PyGILState_GetThisThreadState, (void)) \
    X(int, PyGILState_Ensure, (void)) \
    X(void, PyGILState_Release, (int)) \
    X(void *, PyEval_GetFrame, (void)) \
    X(void *, PyFrame_GetCode, (void *)) \
    X(int, PyFrame_GetLineNumber, (void *)) \
    X(void *, PyObject_GetAttrString, (void *, const char *)) \
    X(const char *, PyUnicode_AsUTF8AndSize, (void *, long *)) \
    X(void, Py_DecRef, (void *)) \
    X(void, PyErr_Fetch, (void **, void **, void **)) \
    X(void, PyErr_Restore, (void *, void *, void *))

#define MEMBER(result, name, parameters) result(*name) parameters; /* NOLINT: a type and a parameter list. */
/* clang-format on */

static struct {
    enum { UNTRIED, PRESENT, ABSENT } state;
    PYTHON_FUNCTIONS(MEMBER)
} python;

static bool find_interpreter(void)
{
    bool has_all = true;

    if (__atomic_load_n(&python.state, __ATOMIC_ACQUIRE) == UNTRIED) {
#define FIND(result, name, parameters) has_all &= (python.name = dlsym(RTLD_DEFAULT, #name)) != NULL;
        PYTHON_FUNCTIONS(FIND)
        __atomic_store_n(&python.state, has_all ? PRESENT : ABSENT, __ATOMIC_RELEASE);
    }
    return python.state == PRESENT;
}

bool python_find_caller(struct python_caller *caller)
{
    /* mpi4py calls MPI_Finalize when the interpreter is already gone. */
    if (!find_interpreter() || !python.Py_IsInitialized() || !python.PyGILState_GetThisThreadState())
        return false;
    caller->lock_state = python.PyGILState_Ensure();
    void *frame = python.PyEval_GetFrame();
    if (!frame) {
        python.PyGILState_Release(caller->lock_state);
        return false;
    }
    caller->code = python.PyFrame_GetCode(frame);
    caller->line = python.PyFrame_GetLineNumber(frame);
    return true;
}

static void add_attribute(void *code, const char *attribute, struct text *name)
{
    void *value = python.PyObject_GetAttrString(code, attribute);
    const char *string = value ? python.PyUnicode_AsUTF8AndSize(value, NULL) : NULL;

    TEXT_ADD(name, string ? string : "?");
    python.Py_DecRef(value);
}

void python_describe_caller(const struct python_caller *caller, struct text *name)
{
    void *type, *value, *traceback;

    python.PyErr_Fetch(&type, &value, &traceback);
    add_attribute(caller->code, "co_name", name);
    TEXT_ADD(name, " ");
    add_attribute(caller->code, "co_filename", name);
    python.PyErr_Restore(type, value, traceback);
}

void python_release_caller(struct python_caller *caller, bool keeps_code)
{
    if (!keeps_code)
        python.Py_DecRef(caller->code);
    python.PyGILState_Release(caller->lock_state);
}
