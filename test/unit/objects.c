/* The snapshot of loaded objects, which stands in for _dl_find_object, against dladdr. */
#include "preload/sample/objects.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/auxv.h>

#include "test/unit/random.h"

/* Parts of glibc that nothing here has loaded. */
static const char *const plugins[] = {"libBrokenLocale.so.1", "libutil.so.1", "libanl.so.1",
                                      "libnss_compat.so.2"};

static void use_snapshot(void)
{
    objects_init(NULL, (const void *)getauxval(AT_PHDR));
}

TestSuite(objects, .init = use_snapshot);

static void expect_as_dladdr(uintptr_t address)
{
    struct link_map *truth = NULL;
    struct object object;
    Dl_info home;
    bool exists = dladdr1((void *)address, &home, (void **)&truth, RTLD_DL_LINKMAP);

    cr_assert_eq(object_find(address, &object), exists);
    cr_assert(!exists || (object.link_map == truth && object.header == home.dli_fbase));
}

static uintptr_t address_in(const struct link_map *library)
{
    return (uintptr_t)library->l_ld;
}

Test(objects, loads_and_unloads_are_noticed_without_being_told)
{
    struct link_map *libraries[COUNT_OF(plugins)] = {0};
    uintptr_t addresses[COUNT_OF(plugins)] = {0};
    uint64_t seed = 9;

    for (int round = 0; round < 300; round++) {
        size_t i = random_below(&seed, COUNT_OF(plugins));
        if (libraries[i])
            dlclose(libraries[i]);
        libraries[i] = libraries[i] ? NULL : dlopen(plugins[i], RTLD_NOW);
        addresses[i] = libraries[i] ? address_in(libraries[i]) : addresses[i];
        for (i = 0; i < COUNT_OF(plugins); i++)
            expect_as_dladdr(addresses[i]);
    }
    cr_assert(addresses[0] && addresses[1] && addresses[2]);
    expect_as_dladdr((uintptr_t)use_snapshot);
    expect_as_dladdr((uintptr_t)pthread_create);
    expect_as_dladdr(getauxval(AT_SYSINFO_EHDR));
    expect_as_dladdr((uintptr_t)&seed);
}

static uintptr_t fleeting_address;
static bool is_done;

static void *churn(void *unused)
{
    for (int round = 0; round < 1000; round++) {
        struct link_map *library = dlopen(plugins[round % 2], RTLD_NOW);
        __atomic_store_n(&fleeting_address, address_in(library), __ATOMIC_RELAXED);
        dlclose(library);
    }
    __atomic_store_n(&is_done, true, __ATOMIC_RELAXED);
    return unused;
}

Test(objects, another_threads_unloads_neither_fault_nor_hide_what_stays)
{
    const struct link_map *staying = dlopen(plugins[2], RTLD_NOW);
    struct object object;
    pthread_t thread;
    int misses = 0;

    pthread_create(&thread, NULL, churn, NULL);
    while (!__atomic_load_n(&is_done, __ATOMIC_RELAXED)) {
        object_find(__atomic_load_n(&fleeting_address, __ATOMIC_RELAXED), &object);
        misses += !object_find(address_in(staying), &object) || object.link_map != staying;
    }
    pthread_join(thread, NULL);
    cr_assert_eq(misses, 0);
}
