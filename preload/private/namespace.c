#include "preload/private/namespace.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "common/text.h"
#include "preload/sample/system.h"

/* Of glibc's descriptor of a thread, this much holds its place in libpthread's list. */
#define DESCRIPTOR_BYTES KIB
enum { FIRST_LIBC_SIGNAL = 32, LIBC_SIGNALS = 2, MAX_WORDS = 1024 };

/* The layouts are glibc's secret, but each claim is a pointer into the second libpthread. */
struct shared_words {
    uintptr_t *words;
    size_t count;
    uintptr_t before[MAX_WORDS];
};

static void remember(struct shared_words *shared, void *start, size_t bytes)
{
    shared->words = start;
    shared->count = min_u64(bytes / sizeof *shared->words, MAX_WORDS);
    memcpy(shared->before, start, shared->count * sizeof *shared->words);
}

static bool is_in(const struct link_map *object, uintptr_t address)
{
    struct link_map *owner = NULL;
    Dl_info unused;

    return dladdr1((void *)address, &unused, (void **)&owner, RTLD_DL_LINKMAP) && owner == object;
}

static void take_back(const struct shared_words *shared, const struct link_map *intruder)
{
    for (size_t i = 0; i < shared->count; i++)
        if (shared->words[i] != shared->before[i] && is_in(intruder, shared->words[i]))
            shared->words[i] = shared->before[i];
}

/* Before glibc 2.34, a library may bring a second libpthread along. That takes itself for the only one, and
 * claims the loader's hooks, the calling thread and libc's two signals. Then the host's dlopen would overlook
 * its threads, and its setuid would go round for ever. So the host's libpthread gets them back. */
static void *open_beside_host_threads(Lmid_t namespace, const char *name, int flags)
{
    static struct shared_words loader, thread;
    struct kernel_action actions[LIBC_SIGNALS] = {0};
    const ElfW(Sym) *symbol = NULL;
    Dl_info home;

    /* This is gone since libpthread is part of libc. */
    if (!dlsym(RTLD_DEFAULT, "__pthread_initialize_minimal") ||
        !dladdr1(dlsym(RTLD_DEFAULT, "_rtld_global"), &home, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return dlmopen(namespace, name, flags);
    remember(&loader, home.dli_saddr, symbol->st_size);
    remember(&thread, (void *)pthread_self(), DESCRIPTOR_BYTES);
    for (int i = 0; i < LIBC_SIGNALS; i++)
        SYSTEM(rt_sigaction, FIRST_LIBC_SIGNAL + i, NULL, &actions[i], sizeof(signal_mask));
    struct link_map *library = dlmopen(namespace, name, flags);
    for (const struct link_map *object = library; object; object = object->l_next) {
        if (starts_with(base_name(object->l_name), "libpthread")) {
            take_back(&loader, object);
            take_back(&thread, object);
        }
    }
    for (int i = 0; i < LIBC_SIGNALS; i++)
        SYSTEM(rt_sigaction, FIRST_LIBC_SIGNAL + i, &actions[i], NULL, sizeof(signal_mask));
    return library;
}

void *namespace_open(const char *name, int flags)
{
    static Lmid_t namespace = LM_ID_NEWLM;
    void *library = open_beside_host_threads(namespace, name, flags);

    return library && dlinfo(library, RTLD_DI_LMID, &namespace) == 0 ? library : NULL;
}
