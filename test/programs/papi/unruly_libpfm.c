/* Stands between the real PAPI and the real libpfm, and does there what PAPI's components and their libraries
 * have been seen to do. UNRULY_DEED says what, and UNRULY_MOMENT when: load, init, lookup or exit. */
#include <assert.h>
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <papi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void meddle(void)
{
    static char variable[] = "WITNESS=changed";
    cpu_set_t first_cpu = {{1}};
    sigset_t all;
    pthread_key_t key = 0;

    printf("to stdout\n");
    fflush(stdout);
    perror("to stderr");
    dprintf(STDERR_FILENO, "by dprintf\n");
    (void)!write(STDOUT_FILENO, "by write\n", 9);
    getchar();
    open("/dev/null", O_RDONLY);
    socket(AF_UNIX, SOCK_STREAM, 0);
    signal(SIGPIPE, SIG_IGN);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    alarm(100);
    putenv(variable);
    unsetenv("LANG");
    (void)!chdir("/");
    sched_setaffinity(0, sizeof first_cpu, &first_cpu);
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, variable);
    pthread_create(&(pthread_t){0}, NULL, sleep_for_ever, NULL);
    dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL);
    (void)!system("echo by system");
    FILE *pipe = popen("echo by popen >&2", "r");
    if (pipe)
        pclose(pipe);
    if (fork() == 0)
        _exit(0);
    /* What a constructor allocates, PAPI_library_init may reallocate. */
    static char *block;
    block = realloc(block, block ? 100000 : 10);
}

static int recurse(volatile int depth) // NOLINT(misc-no-recursion)
{
    return depth < 0 ? 0 : recurse(depth + 1) * depth + recurse(depth + 2);
}

static void fail(const char *deed)
{
    if (strcmp(deed, "segv") == 0)
        *(volatile char *)getenv("NO_SUCH_VARIABLE") = 0; // NOLINT(clang-analyzer-core.NullDereference)
    if (strcmp(deed, "recurse") == 0)
        recurse(0);
    if (strcmp(deed, "abort") == 0)
        abort();
    assert(strcmp(deed, "assert") != 0);
    if (strcmp(deed, "exit") == 0)
        exit(3);
    if (strcmp(deed, "_exit") == 0)
        _exit(3);
    if (strcmp(deed, "err") == 0)
        err(3, "by err");
    if (strcmp(deed, "sleep") == 0)
        sleep_for_ever(NULL);
    for (volatile int spins = strcmp(deed, "spin") == 0; spins;)
        continue;
}

/* PAPI has sysdetect and perf_event_uncore wherever it has perf_event. */
static void insist_on_one_component(void)
{
    for (int i = 0; i < PAPI_num_components(); i++) {
        const PAPI_component_info_t *component = PAPI_get_component_info(i);
        if (strcmp(component->name, "perf_event") != 0 && !component->disabled)
            abort();
    }
}

static void reach(const char *moment)
{
    if (!strstr(getenv("UNRULY_MOMENT") ?: "", moment))
        return;
    meddle();
    fail(getenv("UNRULY_DEED") ?: "");
}

__attribute__((constructor)) static void on_load(void)
{
    reach("load");
}

__attribute__((destructor)) static void on_unload(void)
{
    reach("exit");
}

int pfm_initialize(void)
{
    insist_on_one_component();
    reach("init");
    return ((int (*)(void))dlsym(RTLD_NEXT, "pfm_initialize"))();
}

int pfm_get_os_event_encoding(const char *event, int levels, int system, void *encoding)
{
    int (*next)(const char *, int, int, void *) = dlsym(RTLD_NEXT, "pfm_get_os_event_encoding");

    if (strstr(event, "TASK-CLOCK"))
        reach("lookup");
    return next(event, levels, system, encoding);
}
