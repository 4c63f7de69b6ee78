#include "cli/subjects/energy/run.h"

#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/subjects/energy/poller/poller.h"
#include "common/folder.h"

void export_powercap_folder(const struct settings *settings)
{
    struct text path = TEXT(PATH_MAX);

    if (settings->powercap_dir && add_absolute_path(&path, settings->powercap_dir))
        setenv("HOTBIN_POWERCAP_DIR", path.chars, 1);
}

static bool fork_poller(int listener, void *argument)
{
    struct run_energy *energy = argument;
    pid_t child = fork();

    if (child == 0)
        poll_energy(listener, energy->settings, energy->folder,
                    energy->settings->scratch ? getenv("HOTBIN_SCRATCH") : NULL);
    energy->poller = child > 0 ? child : 0;
    return child > 0;
}

struct run_energy run_energy_begin(const struct settings *settings, const char *folder, bool launches)
{
    struct run_energy energy = {settings, folder, meeting_for(this_host(), folder)};

    if (!settings->energy)
        return energy;
    enum meeting_answer answer = meeting_join(
        &energy.meeting, launches ? REQUEST_JOIN_AS_LAUNCHER : REQUEST_JOIN, fork_poller, &energy);
    /* A launcher's ranks join by themselves: that is how we know whether any run here. */
    if (!launches)
        setenv(POLLED_VARIABLE, energy.meeting.name, 1);
    if (answer == ANSWER_NONE)
        warn_user("the energy poller did not start or answer, so energy may be missing. It needs one more "
                  "process, and local sockets.");
    if (answer == ANSWER_NO_FILE)
        warn_user("cannot write the energy file in %s, so there will be no energy. Check its room, and "
                  "'ulimit -f'.",
                  folder);
    if (answer == ANSWER_NO_SOURCE && !launches)
        warn_user("no energy can be read here, and the report will say why. Profiling the rest.");
    return energy;
}

void run_energy_end(const struct run_energy *energy)
{
    if (energy->poller)
        waitpid(energy->poller, NULL, meeting_leave(&energy->meeting) == ANSWER_FINISHED ? 0 : WNOHANG);
}
