#include "preload/private/second_pthread.h"

#include <link.h>
#include <pthread.h>
#include <string.h>

#include "common/text.h"
#include "preload/imports.h"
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

static void take_back(const struct shared_words *shared, const struct link_map *intruder)
{
    for (size_t i = 0; i < shared->count; i++)
        if (shared->words[i] != shared->before[i] && object_segment_at(intruder, shared->words[i]))
            shared->words[i] = shared->before[i];
}

void *open_beside_host_threads(Lmid_t namespace, const char *name, int flags)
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
