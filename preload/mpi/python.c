#include "preload/mpi/python.h"

#include <dlfcn.h>

/* clang-format off */
#define PYTHON_FUNCTIONS(X) \
    X(int, Py_IsInitialized, (void)) \
    X(void *, PyGILState_GetThisThreadState, (void)) \
    X(int, PyGILState_Ensure, (void)) \
    X(void, PyGILState_Release, (int)) \
    X(void *, PyEval_GetFrame, (void)) \
    X(void *, PyFrame_GetBack, (void *)) \
    X(void *, PyFrame_GetCode, (void *)) \
    X(int, PyFrame_GetLineNumber, (void *)) \
    X(void *, PyObject_GetAttrString, (void *, const char *)) \
    X(const char *, PyUnicode_AsUTF8AndSize, (void *, long *)) \
    X(void, Py_IncRef, (void *)) \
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

/* An exception that is on its way stays as it was. */
static void add_attribute(void *code, const char *attribute, struct text *name)
{
    void *type, *exception, *traceback;

    python.PyErr_Fetch(&type, &exception, &traceback);
    void *value = python.PyObject_GetAttrString(code, attribute);
    const char *string = value ? python.PyUnicode_AsUTF8AndSize(value, NULL) : NULL;
    TEXT_ADD(name, string ? string : "?");
    python.Py_DecRef(value);
    python.PyErr_Restore(type, exception, traceback);
}

static void read_frame(void *frame, struct python_caller *caller)
{
    caller->code = python.PyFrame_GetCode(frame);
    caller->line = python.PyFrame_GetLineNumber(frame);
}

static bool is_importing(void *code)
{
    struct text file = TEXT(KIB);

    add_attribute(code, "co_filename", &file);
    return starts_with(file.chars, "<frozen importlib");
}

static void leave_import_machinery(void *frame, struct python_caller *caller)
{
    python.Py_IncRef(frame);
    for (void *outer; is_importing(caller->code) && (outer = python.PyFrame_GetBack(frame)); frame = outer) {
        python.Py_DecRef(caller->code);
        python.Py_DecRef(frame);
        read_frame(outer, caller);
    }
    python.Py_DecRef(frame);
}

bool python_find_caller(struct python_caller *caller, bool may_be_import)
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
    read_frame(frame, caller);
    if (may_be_import)
        leave_import_machinery(frame, caller);
    return true;
}

void python_describe_caller(const struct python_caller *caller, struct text *name)
{
    add_attribute(caller->code, "co_name", name);
    TEXT_ADD(name, " ");
    add_attribute(caller->code, "co_filename", name);
}

void python_release_caller(struct python_caller *caller, bool keeps_code)
{
    if (!keeps_code)
        python.Py_DecRef(caller->code);
    python.PyGILState_Release(caller->lock_state);
}
