/* Marks regions of a program for the hotbin profiler.
 *
 *     hotbin_region_begin("solve");  ...  hotbin_region_end("solve");
 *
 * There is nothing to link, and without the profiler each call is a load and a branch. Regions nest, and
 * belong to their thread. The name is copied. None of these is for a signal handler. */
#ifndef HOTBIN_H
#define HOTBIN_H

#include <errno.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Not for programs to use. The profiler stands in for libc's confstr, and answers one more question
 * than libc does. Unlike a weak symbol or dlsym, that works under every linker and every glibc. */
enum { HOTBIN_HOOKS_QUESTION = 0x68626e31 };
size_t hotbin_ask(int question, void *answer, size_t bytes) __asm__("confstr");

struct hotbin_hooks {
    void (*region_begin)(const char *name, size_t length);
    void (*region_end)(const char *name, size_t length);
    void (*region_add)(const char *name, size_t length, double seconds);
    void (*set_paused)(int is_paused);
};

static __inline__ const struct hotbin_hooks *hotbin_find_hooks(void)
{
    static const struct hotbin_hooks *hooks;
    static int has_asked;

    if (__builtin_expect(!__atomic_load_n(&has_asked, __ATOMIC_ACQUIRE), 0)) {
        const struct hotbin_hooks *answer = NULL;
        int saved_errno = errno;
        hotbin_ask(HOTBIN_HOOKS_QUESTION, &answer, sizeof(void *));
        errno = saved_errno;
        __atomic_store_n(&hooks, answer, __ATOMIC_RELAXED);
        __atomic_store_n(&has_asked, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&hooks, __ATOMIC_RELAXED);
}

static __inline__ void hotbin_region_begin(const char *name)
{
    const struct hotbin_hooks *hooks = hotbin_find_hooks();

    if (hooks)
        hooks->region_begin(name, name ? __builtin_strlen(name) : 0);
}

static __inline__ void hotbin_region_end(const char *name)
{
    const struct hotbin_hooks *hooks = hotbin_find_hooks();

    if (hooks)
        hooks->region_end(name, name ? __builtin_strlen(name) : 0);
}

/* One execution that the program has timed itself, and that ends now. It gets no samples or counts. */
static __inline__ void hotbin_region_add(const char *name, double seconds)
{
    const struct hotbin_hooks *hooks = hotbin_find_hooks();

    if (hooks)
        hooks->region_add(name, name ? __builtin_strlen(name) : 0, seconds);
}

/* Until hotbin_resume, no thread of the process is profiled; its time is one row, [paused]. */
static __inline__ void hotbin_pause(void)
{
    const struct hotbin_hooks *hooks = hotbin_find_hooks();

    if (hooks)
        hooks->set_paused(1);
}

static __inline__ void hotbin_resume(void)
{
    const struct hotbin_hooks *hooks = hotbin_find_hooks();

    if (hooks)
        hooks->set_paused(0);
}

#ifdef __cplusplus
}

namespace hotbin
{
/* A region that lasts to the end of its scope, however that is left. The name must last as long. */
class region
{
  public:
    explicit region(const char *name) : name_(name)
    {
        hotbin_region_begin(name);
    }
    ~region()
    {
        hotbin_region_end(name_);
    }

  private:
    region(const region &);
    region &operator=(const region &);
    const char *name_;
};
} /* namespace hotbin */
#endif

#endif
