#include "cli/commands/run/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"

#define WITNESS_NAME "[witness]"
enum { TICK_MS = 100, PATIENCE_MS = 2000 };

/* `pkill hotbin` must miss the witness as it misses the program, and `pkill -f PROGRAM` must hit both. */
static void take_programs_name(char *program_name)
{
    size_t own_bytes = program_name - program_invocation_name;

    prctl(PR_SET_NAME, WITNESS_NAME);
    memset(program_invocation_name, 0, own_bytes);
    if (own_bytes >= sizeof WITNESS_NAME)
        strcpy(program_invocation_name, WITNESS_NAME);
}

static void tell(int signal)
{
    const struct sighting sighting = {signal, .at_ns = now_ns(CLOCK_MONOTONIC)};

    send(STDIN_FILENO, &sighting, sizeof sighting, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static _Noreturn void watch(int socket, const struct witness_orders *orders)
{
    struct signalfd_siginfo signal;
    sigset_t all;

    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    if (orders->leaves_group)
        setpgid(0, 0);
    take_programs_name(orders->program_name);
    sigfillset(&all);
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {signalfd(-1, &all, SFD_NONBLOCK), POLLIN}};
    for (pid_t parent = getppid();;) {
        if (poll(sources, COUNT_OF(sources), orders->on_tick ? TICK_MS : -1) == 0 && orders->on_tick)
            orders->on_tick(orders->argument);
        while (read(sources[1].fd, &signal, sizeof signal) > 0)
            if ((pid_t)signal.ssi_pid != parent)
                tell((int)signal.ssi_signo);
        if (!sources[0].revents)
            continue;
        if (read(STDIN_FILENO, &(char){0}, 1) <= 0)
            _exit(0);
        tell(0);
    }
}

struct witness witness_start(const struct witness_orders *orders)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct witness){.socket = -1};
    pid_t pid = fork();
    if (pid == 0)
        watch(ends[1], orders);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return (struct witness){.socket = -1};
    }
    if (orders->leaves_group)
        setpgid(pid, pid);
    return (struct witness){pid, ends[0]};
}

/* False once there is no more for now, or the answer is complete. */
static bool receive(struct witness *witness, int timeout_ms)
{
    struct sighting sighting;

    if (witness->socket < 0 || poll(&(struct pollfd){witness->socket, POLLIN}, 1, timeout_ms) <= 0)
        return false;
    if (recv(witness->socket, &sighting, sizeof sighting, 0) != sizeof sighting) {
        close(witness->socket);
        witness->socket = -1;
        return false;
    }
    if (sighting.signal)
        PUSH(witness->sightings, sighting);
    return sighting.signal;
}

void witness_listen(struct witness *witness)
{
    while (receive(witness, 0))
        continue;
}

void witness_ask(struct witness *witness)
{
    siginfo_t stop = {0};

    witness_listen(witness);
    if (witness->socket < 0)
        return;
    /* SIGSTOP may have gone to all, and SIGCONT only to us. */
    if (waitid(P_PID, witness->pid, &stop, WSTOPPED | WNOHANG | WNOWAIT) == 0 && stop.si_pid)
        kill(witness->pid, SIGCONT);
    send(witness->socket, "?", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    while (receive(witness, PATIENCE_MS))
        continue;
}

void witness_end(struct witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
    free(witness->sightings.items);
}
