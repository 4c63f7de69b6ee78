#include "preload/subjects/python/interpreter.h"

#include <string.h>

#include "common/text.h"
#include "preload/core/loaded.h"
#include "preload/sample/thread.h"

static struct python_interpreter found;
static bool has_asked;

/* The layout is right only if it finds the type of a known object. That tells the free-threaded builds from
 * the usual ones, and rules out those with longer object headers. */
static const struct python_layout *find_layout(const char *version, const char *code_type,
                                               const void *type_type)
{
    const char *digits = version + strlen("3.");
    uint64_t minor_version;

    if (!code_type || !type_type || !starts_with(version, "3.") || !scan_number(&digits, &minor_version))
        return NULL;
    for (const struct python_layout *layout = python_layouts; layout->minor_version; layout++)
        if (layout->minor_version == minor_version && *(void *const *)(code_type + layout->type) == type_type)
            return layout;
    return NULL;
}

static void note_unknown(const char *name, const char *version)
{
    static bool has_noted;
    struct text note = TEXT(256);

    if (__atomic_exchange_n(&has_noted, true, __ATOMIC_RELAXED))
        return;
    TEXT_ADD(&note, "hotbin cannot read the frames of this build of ", name);
    text_add_bytes(&note, version, strcspn(version, " "));
    TEXT_ADD(&note, ", so calls of MPI and on files show at their sites in C. It knows CPython 3.9 to 3.15.");
    note_add(NOTE_INFO, note.chars);
}

/* Functions are looked up as variables are, since the interpreter may be the program itself. */
static struct python_interpreter ask_loader(void)
{
    const char *(*get_version)(void) = find_loaded_variable("Py_GetVersion");
    struct python_interpreter python = {0};

    if (!get_version) {
        if (find_loaded_variable("PyPy_GetVersion"))
            note_unknown("PyPy", "");
        return python;
    }
    const char *version = get_version();
    uintptr_t library = (uintptr_t)get_version;
    python.code_type = (uintptr_t)find_variable_for(library, "PyCode_Type");
    python.own_thread_state = find_variable_for(library, "PyGILState_GetThisThreadState");
    python.is_initialised = find_variable_for(library, "Py_IsInitialized");
    if (python.own_thread_state && python.is_initialised)
        python.layout =
            find_layout(version, (const char *)python.code_type, find_variable_for(library, "PyType_Type"));
    if (!python.layout)
        note_unknown("Python ", version);
    return python;
}

const struct python_interpreter *python_interpreter(void)
{
    /* Threads that get here together write the same values. */
    if (UNLIKELY(!__atomic_load_n(&has_asked, __ATOMIC_ACQUIRE))) {
        found = ask_loader();
        __atomic_store_n(&has_asked, true, __ATOMIC_RELEASE);
    }
    return found.layout ? &found : NULL;
}

void python_forget_unloaded(void)
{
    if (found.code_type && !address_is_in_module((uintptr_t)found.is_initialised))
        __atomic_store_n(&has_asked, false, __ATOMIC_RELEASE);
}
