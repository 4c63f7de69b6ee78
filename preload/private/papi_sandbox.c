#include "preload/private/papi_sandbox.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/select.h>

#include "preload/private/confinement.h"
#include "preload/private/heap.h"
#include "preload/private/libraries.h"
#include "preload/private/unknown_cpu.h"
#include "preload/sample/system.h"

/* PAPI's appio component puts each descriptor that PAPI reads into an fd_set, so it can be no higher. */
enum { MAKE_BELIEVE_FD = FD_SETSIZE - 1 };

struct private_papi papi;

static struct {
    void (*handler)(int, siginfo_t *, void *);
    int signal;
    const char *storage_image;
    size_t storage_image_bytes, storage_bytes;
    bool needs_cpu_events;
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

    (void)fd;
    group[0] = (int64_t)min_u64(current_view->group_size, MAX_NATIVE_EVENTS);
    memcpy(group + 1, current_view->made_up_counts, sizeof current_view->made_up_counts);
    bytes = min_u64(bytes, (1 + group[0]) * sizeof *group);
    memcpy(buffer, group, bytes);
    return (long)bytes;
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

static bool attach_view(struct papi_view *view)
{
    *view = (struct papi_view){.thread_storage = private_calloc(1, sandbox.storage_bytes)};
    if (!view->thread_storage)
        return false;
    memcpy(view->thread_storage, sandbox.storage_image, sandbox.storage_image_bytes);
    use_view(view);
    thread_number = ++sandbox.thread_count;
    papi_introduce_thread(&papi);
    return true;
}

/* Probing the CPU and matching the presets to it is a third of the start-up, and a clock needs neither. */
static void skip_cpu_events(void)
{
    __typeof__(setenv) *set_privately = dlsym(papi.library, "setenv");
    void *describer = dlsym(papi.library, PMU_DESCRIBER_NAME);

    /* Where libpfm is part of PAPI, the generic events may not pass for the CPU's. */
    if (!describer || object_holds(papi.library, (uintptr_t)describer))
        return;
    set_privately("PAPI_CSV_EVENT_FILE", "/dev/null", true);
    set_privately("LIBPFM_FORCE_PMU", "perf", true);
}

static bool prepare(void)
{
    static const struct redirect redirects[] = {
        {"__tls_get_addr", find_thread_variable}, {"sigaction", note_sigaction}, {0}};
    const ElfW(Phdr) *storage = object_segment(papi.library, PT_TLS);

    if (storage) {
        sandbox.storage_image = (const char *)(papi.library->l_addr + storage->p_vaddr);
        sandbox.storage_image_bytes = storage->p_filesz;
        sandbox.storage_bytes = storage->p_memsz;
    }
    imports_redirect(papi.library, redirects);
    imports_redirect_tls(papi.library, resolve_thread_variable);
    if (!sandbox.needs_cpu_events)
        skip_cpu_events();
    return attach_view(&first_view);
}

void papi_sandbox_open(bool needs_cpu_events)
{
    static const struct papi_needs needs = {CPU_COMPONENT, &private_libraries, prepare, identify_thread};
    /* clang-format off */
    static const struct redirect once_initialised[] = {
        {"syscall", note_syscall}, {"ioctl", note_ioctl}, {"fcntl", import_succeeds}, {"fcntl64", import_succeeds},
        {"read", note_read}, {"__read_chk", note_read}, {"close", import_succeeds},
        {"mmap", note_mmap}, {"mmap64", note_mmap}, {"munmap", note_munmap},
        /* With appio, disabled or not, PAPI has a read and a close of its own, and they call these. */
        {"__read", note_read}, {"__close", import_succeeds}, {"__select", import_fails},
        {"fstat", import_fails}, {"fstat64", import_fails}, {"__fxstat", import_fails}, {"__fxstat64", import_fails},
        {0}};
    /* clang-format on */

    sandbox.needs_cpu_events = needs_cpu_events;
    if (!papi.space && papi_open(&papi, &needs))
        imports_redirect(papi.library, once_initialised);
}

bool papi_sandbox_enter(struct papi_view *view)
{
    return attach_view(view) && papi.register_thread() == PAPI_OK;
}

void papi_sandbox_leave(struct papi_view *view)
{
    if (view->thread_storage && !*papi.failure)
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
