#include "preload/private/papi_sandbox.h"

#include <dlfcn.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/settings.h"
#include "common/unknown_cpu.h"
#include "preload/private/heap.h"
#include "preload/private/libraries.h"
#include "preload/sample/system.h"

/* No real descriptor is this high, so a call that we do not catch fails and touches nothing. */
enum { MAKE_BELIEVE_FD = INT32_MAX - 1 };

struct papi_functions papi;

static struct {
    void (*handler)(int, siginfo_t *, void *);
    int signal;
    const char *storage_image;
    size_t storage_image_bytes, storage_bytes;
    __typeof__(uselocale) *uselocale;
    unsigned long thread_count;
} sandbox;

/* For the calls that belong to no eventset. */
static struct papi_view first_view;
static THREAD_LOCAL struct papi_view *current_view;
static THREAD_LOCAL unsigned long thread_number;

/* The loader may call malloc to find a thread's variable, and PAPI's handler needs one. Compilers ask in
 * two ways: through __tls_get_addr, or through a descriptor. */
__attribute__((used)) THREAD_LOCAL char *papi_thread_storage;
void resolve_thread_variable(void);
DEFINE_TLS_RESOLVER(resolve_thread_variable, papi_thread_storage);

static void *find_thread_variable(const unsigned long module_and_offset[2])
{
    return papi_thread_storage + module_and_offset[1];
}

static void use_view(struct papi_view *view)
{
    current_view = view;
    papi_thread_storage = view->thread_storage;
}

static int note_sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (previous)
        *previous = (struct sigaction){0};
    if (action) {
        sandbox.handler = action->sa_sigaction;
        sandbox.signal = number;
    }
    return 0;
}

/* PAPI may have been built with a longer or a shorter struct than ours. */
static void copy_request(struct perf_event_attr *copy, const struct perf_event_attr *request)
{
    *copy = (struct perf_event_attr){0};
    memcpy(copy, request, min_u64(request->size ? request->size : PERF_ATTR_SIZE_VER0, sizeof *copy));
    copy->size = min_u64(request->size, sizeof *copy);
}

static long note_syscall(long number, long a, long b, long c, long d, long e)
{
    const struct perf_event_attr *request = (const void *)a;

    if (number != SYS_perf_event_open)
        return raw_syscall(number, a, b, c, d, e, 0);
    bool is_leader = (int)d < 0;
    uint32_t position = is_leader ? 0 : current_view->group_size;
    current_view->group_size = position + 1;
    if (current_view->group && position < MAX_NATIVE_EVENTS)
        copy_request(&current_view->group[position], request);
    if (request->sample_period)
        copy_request(&current_view->request, request);
    return MAKE_BELIEVE_FD;
}

static int note_ioctl(int fd, unsigned long operation)
{
    (void)fd;
    if (operation == PERF_EVENT_IOC_ENABLE || operation == PERF_EVENT_IOC_DISABLE)
        current_view->is_enabled = operation == PERF_EVENT_IOC_ENABLE;
    return 0;
}

static long note_read(int fd, void *buffer, size_t bytes)
{
    int64_t group[1 + MAX_NATIVE_EVENTS];

    if (fd != MAKE_BELIEVE_FD)
        return SYSTEM(read, fd, buffer, bytes);
    group[0] = (int64_t)min_u64(current_view->group_size, MAX_NATIVE_EVENTS);
    memcpy(group + 1, current_view->made_up_counts, sizeof current_view->made_up_counts);
    bytes = min_u64(bytes, (1 + group[0]) * sizeof *group);
    memcpy(buffer, group, bytes);
    return (long)bytes;
}

static int note_close(int fd)
{
    return fd == MAKE_BELIEVE_FD || SYSTEM(close, fd) == 0 ? 0 : -1;
}

static void *note_mmap(void *address, size_t bytes)
{
    /* A single page is for reading counters without the kernel, which would not see our counts. */
    struct perf_event_mmap_page *ring = bytes > kernel_page_bytes ? private_malloc(bytes) : NULL;

    (void)address;
    if (!ring)
        return MAP_FAILED;
    *ring = (struct perf_event_mmap_page){.data_offset = kernel_page_bytes,
                                          .data_size = bytes - kernel_page_bytes};
    current_view->ring = ring;
    return ring;
}

static int note_munmap(void *ring)
{
    if (current_view->ring == ring)
        current_view->ring = NULL;
    private_free(ring);
    return 0;
}

static unsigned long identify_thread(void)
{
    return thread_number;
}

static bool find_functions(struct link_map *library)
{
    const ElfW(Phdr) *storage = object_segment(library, PT_TLS);
    bool found_all = (sandbox.uselocale = dlsym(library, "uselocale"));

#define FIND(name) found_all &= (papi.name = dlsym(library, "PAPI_" #name)) != NULL;
    PAPI_FUNCTIONS(FIND)
    if (storage) {
        sandbox.storage_image = (const char *)(library->l_addr + storage->p_vaddr);
        sandbox.storage_image_bytes = storage->p_filesz;
        sandbox.storage_bytes = storage->p_memsz;
    }
    return found_all;
}

static bool attach_view(struct papi_view *view)
{
    *view = (struct papi_view){.thread_storage = private_calloc(1, sandbox.storage_bytes)};
    if (!view->thread_storage)
        return false;
    memcpy(view->thread_storage, sandbox.storage_image, sandbox.storage_image_bytes);
    use_view(view);
    thread_number = ++sandbox.thread_count;
    /* The private libc never hears of new threads, and sets up their ctype tables only in here. */
    sandbox.uselocale(LC_GLOBAL_LOCALE);
    return true;
}

static const char *getenv_for_a_clock(const char *name)
{
    return strcmp(name, "PAPI_CSV_EVENT_FILE") == 0 ? "/dev/null"
           : strcmp(name, "LIBPFM_FORCE_PMU") == 0  ? "perf"
                                                    : environment_get(environ, name);
}

/* Probing the CPU and matching the presets to it is a third of the start-up, and a clock needs neither. */
static void skip_cpu_events(struct link_map *library)
{
    static const struct redirect redirects[] = {{"getenv", getenv_for_a_clock}, {0}};
    struct link_map *libpfm = NULL;

    /* Where libpfm is part of PAPI, the generic events may not pass for the CPU's. */
    if (!dladdr1(dlsym(library, PMU_DESCRIBER_NAME), &(Dl_info){0}, (void **)&libpfm, RTLD_DL_LINKMAP) ||
        libpfm == library)
        return;
    imports_redirect(library, redirects);
    imports_redirect(libpfm, redirects);
}

bool papi_sandbox_open(bool needs_cpu_events, struct text *reason)
{
    static const struct redirect from_the_start[] = {
        {"__tls_get_addr", find_thread_variable}, {"sigaction", note_sigaction}, {"signal", import_succeeds},
        {"sigprocmask", import_succeeds},         {"setitimer", import_fails},   {0}};
    static const struct redirect once_initialised[] = {
        {"syscall", note_syscall},  {"ioctl", note_ioctl},
        {"fcntl", import_succeeds}, {"fcntl64", import_succeeds},
        {"read", note_read},        {"close", note_close},
        {"mmap", note_mmap},        {"mmap64", note_mmap},
        {"munmap", note_munmap},    {0}};

    TEXT_ADD(reason, "PAPI could not be loaded: ");
    struct link_map *library = private_library_open(PAPI_LIBRARY, reason);
    if (!library)
        return false;
    if (!find_functions(library) || !attach_view(&first_view)) {
        TEXT_ADD(reason, PAPI_LIBRARY " lacks a function that hotbin needs");
        return false;
    }
    imports_redirect(library, from_the_start);
    imports_redirect_tls(library, resolve_thread_variable);
    imports_redirect(library, (struct redirect[]){{PMU_DESCRIBER_NAME, describer_for_any_cpu(library)}, {0}});
    if (!needs_cpu_events)
        skip_cpu_events(library);
    int result = papi.library_init(PAPI_VER_CURRENT);
    if (result == PAPI_VER_CURRENT)
        result = papi.thread_init(identify_thread);
    if (result != PAPI_OK) {
        const char *message = papi.strerror(result);
        TEXT_ADD(reason, message ? message : "it is not the version that hotbin was built with");
        return false;
    }
    imports_redirect(library, once_initialised);
    text_cut(reason, 0);
    return true;
}

bool papi_sandbox_enter(struct papi_view *view)
{
    return attach_view(view) && papi.register_thread() == PAPI_OK;
}

void papi_sandbox_leave(struct papi_view *view)
{
    if (view->thread_storage)
        papi.unregister_thread();
    private_free(view->thread_storage);
    use_view(&first_view);
}

void papi_sandbox_deliver(struct papi_view *view, uintptr_t pc, const void *context)
{
    struct sample {
        struct perf_event_header header;
        uint64_t pc;
    } *samples = (struct sample *)((char *)view->ring + kernel_page_bytes);
    siginfo_t signal = {.si_signo = sandbox.signal, .si_code = POLL_IN};

    if (!view->ring || !sandbox.handler)
        return;
    samples[view->ring->data_head % view->ring->data_size / sizeof *samples] =
        (struct sample){{PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof *samples}, pc};
    view->ring->data_head += sizeof *samples;
    signal.si_fd = MAKE_BELIEVE_FD;
    sandbox.handler(sandbox.signal, &signal, (void *)context);
}
