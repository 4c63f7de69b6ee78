/* hotbin run: checks what can be checked beforehand, sets the environment, and reports afterwards. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/options.h"
#include "cli/base/shell.h"
#include "cli/commands.h"
#include "cli/load/folder.h"
#include "cli/load/kept_names.h"
#include "cli/profile.h"
#include "cli/run/child.h"
#include "cli/run/energy.h"
#include "cli/run/events.h"
#include "cli/run/launcher.h"
#include "cli/run/library.h"
#include "common/folder.h"
#include "common/program.h"
#include "common/settings.h"

static void print_twins(void)
{
    puts("\nEach option has an environment twin, for hotbin-mpirun and LD_PRELOAD: --rate is HOTBIN_RATE.");
}

/* Inside another run, that run's folder and marks are not ours. A rank joins its job all the same. */
static void leave_outer_run(const struct job *job)
{
    const char *output = getenv("HOTBIN_OUTPUT");

    if (!getenv(RUN_ID_VARIABLE) || job->rank != NO_RANK)
        return;
    if (output && folder_holds_profile(output))
        unsetenv("HOTBIN_OUTPUT");
    unsetenv(LAUNCHED_VARIABLE);
}

/* Options go into the environment, which is all that the library reads. Returns the command. */
static char **read_settings(char **words, struct settings *settings)
{
    SCOPED struct option_spec *options = allocate(setting_count, sizeof *options);
    struct text error = TEXT(2 * KIB);

    for (size_t i = 0; i < setting_count; i++)
        options[i] =
            (struct option_spec){setting_table[i].name, setting_table[i].placeholder, setting_table[i].help};
    const struct usage usage = {
        "run",
        "[OPTIONS] [--] PROGRAM [ARGS]",
        "Profiles a program, then prints its histogram on stderr, and ends as the program did.",
        options,
        setting_count,
        true,
        print_twins};
    struct arguments arguments = parse_arguments(&usage, words);
    for (size_t i = 0; i < setting_count; i++) {
        if (arguments.values[i] && !setting_parse(&setting_table[i], arguments.values[i], settings, &error))
            fail("%s.", error.chars);
        if (arguments.values[i])
            setenv(setting_table[i].variable, arguments.values[i], 1);
    }
    free(arguments.values);
    if (!settings_load(environ, settings, &error))
        fail("%s.", error.chars);
    if (!arguments.operands.count)
        fail("run needs a program, as in 'hotbin run ./app'. See 'hotbin run --help'.");
    return arguments.operands.items;
}

static void find_program(const char *name, struct text *path)
{
    static const char *const objections[] = {
        [PROGRAM_STATIC] = "it is statically linked, so no library can be preloaded into it. Link it "
                           "dynamically, or use 'perf record'",
        [PROGRAM_PRIVILEGED] = "it is setuid, setgid or has capabilities, so the loader ignores LD_PRELOAD. "
                               "Profile a plain copy of it, or run as its owner",
        [PROGRAM_32_BIT] =
            "it is a 32-bit program, and hotbin is 64-bit. Use a 64-bit build of it, or 'perf record'",
        [PROGRAM_FOREIGN] = "it is built for another kind of CPU. Profile it on such a machine",
    };
    int error = program_find(name, getenv("PATH"), path);

    if (error) {
        failure_status = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
        if (error == ENOENT && !strchr(name, '/') && *name && access(name, F_OK) == 0)
            fail("cannot run %s: it is not in PATH. For the file in this folder, write ./%s.", name, name);
        if (error == ENOENT && strchr(name, '='))
            fail("cannot run %s: there is no such program. A variable goes before 'hotbin run'.", name);
        fail("cannot run %s: %s. %s", name, strerror(error),
             error == ENOENT ? "Check its spelling and PATH." : "It must be a file that you may execute.");
    }
    enum program_kind kind = is_launcher(name) ? PROGRAM_PRELOADABLE : program_inspect(path->chars);
    if (kind != PROGRAM_PRELOADABLE)
        fail("cannot profile %s: %s.", path->chars, objections[kind]);
}

static void make_folder(const char *option, const char *name, struct text *path)
{
    int error = add_absolute_path(path, name) ? make_folders(path->chars) : errno;

    if (!error && access(path->chars, W_OK | X_OK) != 0)
        error = errno;
    if (error)
        fail("cannot write to %s: %s. Give --%s a folder that you can write to.", name, strerror(error),
             option);
}

static void prepare_folders(const struct settings *settings, const char *program, const struct job *job,
                            struct text *folder)
{
    if (settings->scratch) {
        struct text scratch = TEXT(PATH_MAX);
        make_folder("scratch", settings->scratch, &scratch);
        setenv("HOTBIN_SCRATCH", scratch.chars, 1);
    }
    if (!settings->output && job->rank != NO_RANK && !job->id && job->size > 1)
        fail("this launcher gives its ranks no job id to name one folder by. Add --output DIR, or use "
             "hotbin-mpirun.");
    int error = settings->output ? 0 : make_default_folder(program, job->id, folder);
    if (error)
        fail("cannot create the profile's folder here: %s. Give --output a folder that you can write to.",
             strerror(error));
    if (settings->output)
        make_folder("output", settings->output, folder);
    setenv("HOTBIN_OUTPUT", folder->chars, 1);
}

static void claim_folder(const char *folder, const struct run_info *run)
{
    /* Under a low file size limit even this small file would kill us. */
    sighandler_t inherited = signal(SIGXFSZ, SIG_IGN);
    int error = folder_holds_profile(folder) ? EEXIST : run_info_write(folder, run, true);

    signal(SIGXFSZ, inherited);
    if (error == EEXIST)
        fail("%s holds an earlier run. Give another --output, or remove that folder.", folder);
    if (error)
        fail("cannot write to %s: %s. Give --output a folder with room.", folder, strerror(error));
}

static void export_run(uint64_t run_id, bool launches)
{
    SCOPED char *id = format_string("%" PRIu64, run_id);

    setenv(RUN_ID_VARIABLE, id, 1);
    setenv(REPORTER_VARIABLE, "1", 1);
    unsetenv("HOTBIN_QUIET");
    if (launches)
        setenv(LAUNCHED_VARIABLE, "1", 1);
    preload_library();
}

/* In a process of its own, so that nothing in a profile or a binary can change our exit status. */
static void finish_profile(const char *folder, const struct run_info *run, bool is_quiet)
{
    pid_t reporter = fork();

    if (reporter > 0) {
        waitpid(reporter, NULL, 0);
        return;
    }
    /* The program's stdin and stdout are closed here, and no file should take their numbers. */
    for (int fd = 0; fd >= 0 && fd < STDERR_FILENO;)
        fd = open("/dev/null", O_RDWR);
    int error = make_folders(folder);
    error = error ? error : run_info_write(folder, run, false);
    if (error)
        warn_user("cannot write to %s: %s. The profile may be incomplete.", folder, strerror(error));
    if (run->is_launcher && (run->ending != ENDING_EXIT || run->ending_code))
        wait_for_dying_ranks(folder);
    collect_folder(folder);
    if (!is_quiet) {
        setvbuf(stderr, NULL, _IOFBF, 64 * KIB);
        fputc('\n', stderr);
        print_first_screen(folder, stderr);
        fflush(stderr);
    } else {
        keep_names_of_folder(folder);
    }
    if (reporter == 0)
        _exit(0);
}

int run_main(char **words)
{
    struct job job = job_from_environment(environ);
    struct text path = TEXT(PATH_MAX), folder = TEXT(PATH_MAX);
    struct settings settings;

    failure_status = STATUS_RUN_FAILED;
    leave_outer_run(&job);
    char **command = read_settings(words, &settings);
    find_program(*command, &path);
    find_library();
    bool launches = is_launcher(*command);
    /* mpirun may itself be started as the one task of a Slurm step. */
    if (launches)
        job = (struct job){.rank = NO_RANK};
    check_events(&settings);
    prepare_folders(&settings, launches ? launched_program(command) : *command, &job, &folder);
    export_powercap_folder(&settings);
    if (job.rank != NO_RANK) {
        const char *inherited = getenv(RUN_ID_VARIABLE);
        SCOPED char *typed = typed_path(folder.chars);
        if (job.rank == 0 && !settings.quiet && !inherited)
            warn_user("profiling into %s. When the job has ended: hotbin report %s", typed, typed);
        export_run(inherited ? strtoull(inherited, NULL, 10) : job.id, false);
        exec_program(path.chars, command);
    }
    struct run_info run = {quote_command(command), new_run_id(), .is_launcher = launches};
    claim_folder(folder.chars, &run);
    export_run(run.run_id, launches);
    struct run_energy energy = run_energy_begin(&settings, folder.chars, launches);
    run_child(path.chars, launches ? command_for_launcher(path.chars, command) : command, &run);
    run_energy_end(&energy);
    finish_profile(folder.chars, &run, settings.quiet);
    end_as(&run);
}
