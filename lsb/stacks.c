#include "lsb/stacks.h"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "lsb/memory.h"
#include "lsb/words.h"

#define DW_LIBRARY "libdw.so.1"
#define PROGRAM_PATH "/proc/self/exe"

/* clang-format off */
#define DW_FUNCTIONS(X) \
    X(dwfl_begin) X(dwfl_report_begin) X(dwfl_report_module) X(dwfl_report_end) X(dwfl_addrmodule) \
    X(dwfl_module_getelf) X(dwfl_module_addrinfo) X(dwfl_attach_state) X(dwfl_getthread_frames) \
    X(dwfl_frame_pc) X(dwfl_thread_state_registers) X(dwfl_thread_state_register_pc) \
    X(elf_begin) X(elf_memory) X(elf_cntl)
/* clang-format on */
#define DW_MEMBER(name) __typeof__(name) *name;

enum { MAX_FRAMES = 128, MAX_FRAME_NAME_BYTES = 256 };

struct frames {
    uintptr_t addresses[MAX_FRAMES]; /* The innermost first; each is within its call instruction. */
    size_t count;
    bool is_partial;
};

static struct {
    DW_FUNCTIONS(DW_MEMBER)
} dw;

static struct {
    Dwfl *modules; /* NULL without libdw. */
    bool has_tried, can_unwind;
    unsigned long long loader_changes;
    struct pool addresses, names; /* An address's value is 1 + the number of its name. */
    const struct snapshot *snapshot;
    uintptr_t outermost_address; /* Of the thread that snapshots are of. */
    int saved_errno, saved_cancel_state;
} stacks;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool has_lock;

bool stacks_lock(void)
{
    if (has_lock)
        return false;
    has_lock = true;
    pthread_mutex_lock(&lock);
    stacks.saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &stacks.saved_cancel_state);
    return true;
}

void stacks_unlock(void)
{
    int cancel_state = stacks.saved_cancel_state;

    errno = stacks.saved_errno;
    pthread_mutex_unlock(&lock);
    has_lock = false;
    pthread_setcancelstate(cancel_state, NULL);
}

/* Maps the file, so that no descriptor stays open. */
static int find_elf(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr start, char **name,
                    Elf **elf)
{
    (void)module, (void)data, (void)name;
    if (start == getauxval(AT_SYSINFO_EHDR)) {
        const Elf64_Ehdr *header = (const Elf64_Ehdr *)start;
        *elf = dw.elf_memory((char *)start, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
        return -1;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        if ((*elf = dw.elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL)))
            dw.elf_cntl(*elf, ELF_C_FDREAD);
        close(fd);
    }
    return -1;
}

/* libdw's own search may ask a server. */
static int find_no_debug_file(void)
{
    return -1;
}

static pid_t no_more_threads(Dwfl *modules, void *argument, void **thread_argument)
{
    (void)modules, (void)argument, (void)thread_argument;
    return 0;
}

static bool find_thread(Dwfl *modules, pid_t thread, void *argument, void **thread_argument)
{
    (void)modules, (void)thread, (void)argument, (void)thread_argument;
    return true;
}

static bool read_word(Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
    uint64_t offset = address - stacks.snapshot->registers[REGISTER_SP];

    (void)modules, (void)argument;
    if (offset % sizeof *word || offset / sizeof *word >= stacks.snapshot->word_count)
        return false;
    *word = stacks.snapshot->words[offset / sizeof *word];
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *argument)
{
    const uint64_t *registers = stacks.snapshot->registers;

    (void)argument;
    dw.dwfl_thread_state_register_pc(thread, registers[REGISTER_PC]);
    return stacks.snapshot->has_all_registers
               ? dw.dwfl_thread_state_registers(thread, 0, REGISTER_COUNT, registers)
               : dw.dwfl_thread_state_registers(thread, REGISTER_SP, 1, registers + REGISTER_SP);
}

static void open_libdw(void)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf,
                                             .find_debuginfo = (void *)find_no_debug_file};
    void *library = dlopen(DW_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool found_all = library;

#define FIND(name) found_all = found_all && (dw.name = dlsym(library, #name));
    DW_FUNCTIONS(FIND)
    dlerror();
    if (!found_all || !(stacks.modules = dw.dwfl_begin(&callbacks)))
        warn_user(DW_LIBRARY
                  " could not be loaded, so stacks have offsets for names, and automatic ones one frame.");
}

static int count_changes(struct dl_phdr_info *object, size_t bytes, void *changes)
{
    (void)bytes;
    *(unsigned long long *)changes = object->dlpi_adds + object->dlpi_subs;
    return 1;
}

static int report_module(struct dl_phdr_info *object, size_t bytes, void *argument)
{
    uint64_t start = UINT64_MAX, end = 0;
    Dwarf_Addr bias;

    (void)bytes, (void)argument;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD) {
            start = min_u64(start, segment->p_vaddr & -max_u64(segment->p_align, 1));
            end = max_u64(end, segment->p_vaddr + segment->p_memsz);
        }
    Dwfl_Module *module =
        dw.dwfl_report_module(stacks.modules, *object->dlpi_name ? object->dlpi_name : PROGRAM_PATH,
                              object->dlpi_addr + start, object->dlpi_addr + end);
    if (module)
        dw.dwfl_module_getelf(module, &bias);
    return 0;
}

static void follow_loader(void)
{
    static const Dwfl_Thread_Callbacks callbacks = {no_more_threads, find_thread, read_word, set_registers};
    unsigned long long changes = 0;

    if (!stacks.has_tried)
        open_libdw();
    stacks.has_tried = true;
    dl_iterate_phdr(count_changes, &changes);
    if (changes == stacks.loader_changes)
        return;
    stacks.loader_changes = changes;
    pool_free(&stacks.addresses);
    if (!stacks.modules)
        return;
    dw.dwfl_report_begin(stacks.modules);
    dl_iterate_phdr(report_module, NULL);
    dw.dwfl_report_end(stacks.modules, NULL, NULL);
    stacks.can_unwind =
        stacks.can_unwind || dw.dwfl_attach_state(stacks.modules, NULL, getpid(), &callbacks, NULL);
}

/* A C++ program brings its own demangler. */
static void add_symbol(struct text *name, const char *symbol)
{
    char *(*demangle)(const char *, char *, size_t *, int *) =
        starts_with(symbol, "_Z") ? dlsym(RTLD_DEFAULT, "__cxa_demangle") : NULL;
    char *readable = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;

    TEXT_ADD(name, readable ?: symbol);
    free(readable);
}

static void look_up(uintptr_t address, struct text *name)
{
    Dwfl_Module *module = stacks.modules ? dw.dwfl_addrmodule(stacks.modules, address) : NULL;
    GElf_Off offset = 0;
    GElf_Sym symbol = {0};
    const char *found =
        module ? dw.dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL) : NULL;
    struct link_map *object;
    Dl_info place;

    /* In stripped code the nearest symbol is some other function's. */
    if (found && offset < symbol.st_size) {
        add_symbol(name, found);
    } else if (dladdr1((void *)address, &place, (void **)&object, RTLD_DL_LINKMAP)) {
        TEXT_ADD(name, base_name(place.dli_fname), "+0x");
        text_add_hex(name, address - object->l_addr);
    } else {
        TEXT_ADD(name, "[unknown]");
    }
}

static const char *name_of(uintptr_t address)
{
    uint32_t number = pool_add(&stacks.addresses, &address, sizeof address);
    uint64_t *known = number == NO_ENTRY ? NULL : &pool_at(&stacks.addresses, number)->value;

    if (known && !*known) {
        struct text name = TEXT(MAX_FRAME_NAME_BYTES);
        look_up(address, &name);
        *known = (uint32_t)(pool_add_string(&stacks.names, name.chars) + 1);
    }
    return known && *known ? pool_at(&stacks.names, *known - 1)->key : "[unknown]";
}

/* If it does not fit, the outer frames go. */
static char *join_names(const struct frames *frames)
{
    static const char gap[] = {'.', '.', '.', ';'};
    static char joined[MAX_STRING_BYTES];
    char *start = joined + sizeof joined;
    size_t count = 0;

    for (; count < frames->count; count++) {
        const char *name = name_of(frames->addresses[count]);
        size_t length = strlen(name);
        if (length + 1 + sizeof gap > (size_t)(start - joined))
            break;
        *--start = count ? ';' : '\0';
        start = memcpy(start - length, name, length); /* NOLINT: it is built from its end. */
    }
    if (count && (frames->is_partial || count < frames->count))
        start = memcpy(start - sizeof gap, gap, sizeof gap);
    return count ? string_as_cell(start) : NULL;
}

void stacks_prepare(void)
{
    void *returns[MAX_FRAMES];

    if (!stacks_lock())
        return;
    int count = backtrace(returns, MAX_FRAMES);
    stacks.outermost_address = count > 0 ? (uintptr_t)returns[count - 1] - 1 : 0;
    follow_loader();
    stacks_unlock();
}

char *stack_of_caller(void *return_address)
{
    void *returns[MAX_FRAMES];
    struct frames frames = {{(uintptr_t)return_address - 1}, 1};

    if (!stacks_lock())
        return NULL;
    int count = backtrace(returns, MAX_FRAMES), first = 0;
    while (first < count && returns[first] != return_address)
        first++;
    frames.is_partial = count == MAX_FRAMES || first == count;
    while (++first < count)
        frames.addresses[frames.count++] = (uintptr_t)returns[first] - 1;
    follow_loader();
    char *cell = join_names(&frames);
    stacks_unlock();
    return cell;
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
    struct frames *frames = argument;
    Dwarf_Addr address;
    bool is_exact;

    if (frames->count == MAX_FRAMES || !dw.dwfl_frame_pc(frame, &address, &is_exact))
        return DWARF_CB_ABORT;
    frames->addresses[frames->count++] = address - !is_exact;
    return DWARF_CB_OK;
}

char *stack_of_snapshot(const struct snapshot *snapshot)
{
    struct frames frames = {{snapshot->registers[REGISTER_PC]}};

    if (!stacks_lock())
        return NULL;
    follow_loader();
    stacks.snapshot = snapshot;
    if (stacks.can_unwind)
        dw.dwfl_getthread_frames(stacks.modules, getpid(), add_frame, &frames);
    frames.count = max_u64(frames.count, 1);
    /* libdw does not tell a frame that it cannot unwind from the last one. */
    frames.is_partial = frames.addresses[frames.count - 1] != stacks.outermost_address;
    char *cell = join_names(&frames);
    stacks_unlock();
    return cell;
}
