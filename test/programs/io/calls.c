/* Uses files in the way that its argument names. Each file's name ends in .dat. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#include "burn.h"
#include "hotbin.h"
#include "preload/sample/arch.h"

static char bytes[1 << 16];

static long must(long result)
{
    if (result < 0) {
        perror("calls");
        exit(1);
    }
    return result;
}

static int create(const char *path)
{
    return (int)must(open(path, O_RDWR | O_CREAT | O_TRUNC, 0644));
}

static void put(int file, size_t count)
{
    must(write(file, bytes, count));
}

HOT void stdio(void)
{
    FILE *table = fopen("table.dat", "w"), *wide = fopen("wide.dat", "w"),
         *left = fopen("left-open.dat", "w");
    long sum = 0;

    for (int row = 0; row < 50000; row++)
        fprintf(table, "%d\n", row); /* the row */
    fwrite_unlocked(bytes, 1, sizeof bytes, table);
    fclose(table);
    for (int row = 0; row < 5000; row++)
        fwprintf(wide, L"%d\n", row);
    wide = freopen("reopened.dat", "w", wide);
    fputs("text", wide);
    fclose(wide);
    for (int i = 0; i < 10000; i++)
        putc_unlocked('x', left);
    table = fopen("table.dat", "r");
    for (int byte; (byte = getc_unlocked(table)) != EOF;)
        sum += byte;
    printf("%ld\n", sum);
}

static void forms(void)
{
    int file = create("forms.dat"), copy = create("copy.dat"), ends[2];
    struct iovec parts[] = {{bytes, 100}, {bytes, 28}};
    off_t from = 0;

    must(pwrite64(file, bytes, 5000, 0));
    must(writev(file, parts, 2));
    must(pwritev(file, parts, 2, 0));
    must(pwritev2(file, parts, 2, 0, 0));
    must(readv(file, parts, 2));
    must(pread(file, bytes, 10, 0));
    must(preadv(file, parts, 2, 0));
    must(sendfile(copy, file, &from, 1000));
    must(copy_file_range(file, &from, copy, NULL, 300, 0));
    must(pipe(ends));
    must(splice(file, &from, ends[1], NULL, 70, 0));
    must(splice(ends[0], NULL, copy, NULL, 70, 0));
    put(dup(copy), 1);
    put(fcntl(copy, F_DUPFD, 100), 2);
    put(dup2(copy, file), 3);
}

static void metadata(void)
{
    struct stat status;
    int file = create("old.dat");

    must(fstat(file, &status));
    must(lseek(file, 10, SEEK_SET));
    must(ftruncate(file, 20));
    must(fsync(file));
    must(close(file));
    must(stat("./old.dat", &status));
    must(rename("old.dat", "new.dat"));
    must(unlink("new.dat"));
    must(mkdir("folder.dat", 0755));
    DIR *folder = opendir("folder.dat");
    while (readdir(folder))
        continue;
    printf("%d ", fstatat(dirfd(folder), "missing.dat", &status, 0) ? errno : 0);
    closedir(folder);
    must(rmdir("folder.dat"));
    const char *volatile wild = (const char *)8;
    printf("%d ", open(wild, O_RDONLY) < 0 ? errno : 0);
    printf("%d ", unlinkat(AT_FDCWD, wild, -1) < 0 ? errno : 0);
    printf("%d\n", write(-1, bytes, 1) < 0 ? errno : 0);
}

static long raw(long number, long a, long b, long c, long d)
{
    return must(raw_syscall(number, a, b, c, d, 0, 0));
}

/* Descriptor after descriptor has the same number. */
static void reuse(void)
{
    static const char *const names[] = {"raw-1.dat", "raw-2.dat", "raw-3.dat"};
    int ends[2];

    for (int i = 0; i < 3; i++) {
        int file = (int)raw(SYS_openat, AT_FDCWD, (long)names[i], O_WRONLY | O_CREAT | O_TRUNC, 0644);
        put(file, i + 1);
        raw(SYS_close, file, 0, 0, 0);
    }
    int file = create("seen.dat");
    put(file, 4);
    syscall(SYS_close, file);
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    put(ends[0], 50);
    must(mkdir("below", 0755) && errno != EEXIST ? -1 : chdir("below"));
    file = create("moved.dat");
    must(chdir(".."));
    put(file, 5);
    put((int)must(open(".", O_TMPFILE | O_WRONLY, 0600)), 6);
    raw(SYS_write, file, (long)bytes, 7000, 0);
    put(create("<b>\"a, b\"\n\033[31m\xff.dat"), 8);
}

static int shared;

static void *put_often(void *unused)
{
    for (int i = 0; i < 1000; i++)
        put(shared, 1);
    return unused;
}

static void on_alarm(int number)
{
    (void)number;
    put(shared, 2);
}

static void family(void)
{
    pthread_t threads[3];

    shared = create("shared.dat");
    put_often(NULL);
    if (fork() == 0) {
        put_often(NULL);
        _exit(0);
    }
    wait(NULL);
    if (vfork() == 0) {
        dup2(create("vfork.out"), shared); /* NOLINT: shells do this. */
        _exit(0);
    }
    wait(NULL);
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, put_often, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    hotbin_pause();
    put_often(NULL);
    hotbin_resume();
    raise(SIGKILL);
}

/* A handler writes in the middle of other calls. */
static void handlers(void)
{
    char name[32];

    shared = create("shared.dat");
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 10000; i++) {
        snprintf(name, sizeof name, "%d.dat", i % 300);
        int file = (int)must(open(name, O_WRONLY | O_CREAT | O_APPEND, 0644));
        put(file, 1);
        close(file);
    }
    signal(SIGALRM, SIG_IGN);
}

/* The child of a vfork closes its own copy of a descriptor. */
static void linked(void)
{
    must(symlink(".", "link"));
    int file = create("link/linked.dat");
    if (vfork() == 0) {
        close(file); /* NOLINT: Python does this. */
        _exit(0);
    }
    wait(NULL);
    put(file, 1);
}

static void many(void)
{
    char name[32];

    must(mkdir("many", 0755));
    for (int i = 0; i < 5000; i++) {
        snprintf(name, sizeof name, "many/%d.dat", i);
        int file = create(name);
        put(file, 1);
        close(file);
    }
}

static void channels(void)
{
    FILE *child = popen("sleep 0.2; echo late; exec >&-; sleep 0.2", "r");

    fputs(fgets(bytes, sizeof bytes, child), stdout);
    pclose(child);
    put(create("small.dat"), 1);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"stdio", stdio}, {"forms", forms},   {"metadata", metadata},
                 {"reuse", reuse}, {"family", family}, {"handlers", handlers},
                 {"many", many},   {"linked", linked}, {"channels", channels}};

    for (size_t i = 0; count > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(words[1], modes[i].name) == 0)
            modes[i].run();
    return 0;
}
