#include "cli/commands/experiment/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/shell.h"
#include "cli/commands/run/child.h"
#include "common/job.h"
#include "common/program.h"
#include "common/settings.h"

static string_list filled_words(const struct field *field, struct test_case *test)
{
    string_list words = {0};

    for (size_t i = 0; field && i < field->words.count; i++)
        PUSH(words, fill_placeholders(field->entry, field->words.items[i], &test->parameters));
    return words;
}

static char *filled_text(const struct field *field, struct test_case *test)
{
    return field && field->words.count
               ? fill_placeholders(field->entry, field->words.items[0], &test->parameters)
               : NULL;
}

char *path_from_folder(const char *folder, const char *path)
{
    return *path == '/' ? copy_string(path) : format_string("%s/%s", folder, path);
}

/* The absolute path that the key names, which must be there. NULL without the key. */
static char *find_path(const struct field *field, const char *from, bool wants_folder, struct test_case *test)
{
    SCOPED char *name = filled_text(field, test), *path = name ? path_from_folder(from, name) : NULL;
    char *real = path ? realpath(path, NULL) : NULL;
    struct stat status;

    if (!field)
        return NULL;
    if (!real || stat(real, &status) != 0)
        fail_at(field->entry, "cannot find %s: %s. A relative path starts at %s.", name, strerror(errno),
                realpath(from, NULL));
    if (S_ISDIR(status.st_mode) != wants_folder)
        fail_at(field->entry, "%s is %s a folder. Correct the path.", name,
                wants_folder ? "not" : "not a file but");
    return real;
}

string_list case_environment(const struct test_case *test)
{
    string_list all = {0};

    FOR_EACH (variable, test->variables)
        PUSH(all, copy_string(*variable));
    for (char **entry = environ; *entry; entry++) {
        bool is_replaced = false;
        FOR_EACH (variable, test->variables)
            is_replaced |= strncmp(*variable, *entry, strcspn(*variable, "=") + 1) == 0;
        if (!is_replaced)
            PUSH(all, copy_string(*entry));
    }
    PUSH(all, NULL);
    return all;
}

static void set_variable(const struct field *field, const char *name, const char *value,
                         struct test_case *test)
{
    SCOPED char *start = format_string("%s=", name);

    FOR_EACH (variable, test->variables)
        if (starts_with(*variable, start))
            fail_at(field->entry, "this sets %s a second time. Remove one.", name);
    if (strcmp(name, "HOTBIN_OUTPUT") == 0)
        fail_at(field->entry, "each run gets a folder of its own beside the results. Remove this output.");
    PUSH(test->variables, format_string("%s%s", start, value));
}

static const struct setting *find_setting(const struct field *field, const char *word)
{
    const char *start = word + strspn(word, "-");
    SCOPED char *name = copy_bytes_as_string(start, strcspn(start, "="));
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < setting_count; i++)
        if (starts_with(word, "--") && strcasecmp(name, setting_table[i].name) == 0)
            return &setting_table[i];
    for (size_t i = 0; i < setting_count; i++)
        suggestion_consider(&suggestion, setting_table[i].name);
    fail_at(field->entry, "run has no option '%s'.%s See 'hotbin run --help'.", word,
            suggestion_sentence(&suggestion, "--"));
}

/* As their environment twins, which hotbin-mpirun takes too. */
static void add_options(const struct field *field, struct test_case *test)
{
    SCOPED_STRINGS words = filled_words(field, test);

    for (size_t i = 0; i < words.count; i++) {
        const struct setting *setting = find_setting(field, words.items[i]);
        const char *equals = strchr(words.items[i], '=');
        struct text error = TEXT(2 * KIB);
        if (!equals && setting->placeholder && i + 1 == words.count)
            fail_at(field->entry, "--%s needs a value, as in --%s %s.", setting->name, setting->name,
                    setting->placeholder);
        const char *value = equals ? equals + 1 : setting->placeholder ? words.items[++i] : "1";
        if (!setting_parse(setting, value, &(struct settings){0}, &error))
            fail_at(field->entry, "%s.", error.chars);
        set_variable(field, setting->variable, value, test);
    }
}

static void add_variables(const struct section *section, struct test_case *test)
{
    FOR_EACH (field, section->fields) {
        SCOPED char *value = field->kind == FIELD_ENV       ? filled_text(field, test)
                             : field->kind == FIELD_THREADS ? format_string("%" PRId64, test->threads)
                                                            : NULL;
        if (field->kind == FIELD_THREADS && test->threads > 0)
            set_variable(field, "OMP_NUM_THREADS", value, test);
        if (field->kind == FIELD_ENV)
            set_variable(field, field->name, value ? value : "", test);
    }
    add_options(find_field(section, FIELD_OPTIONS), test);
}

/* As the case will find it, from its own folder and PATH. Returns NULL with errno set. */
static char *locate(const char *name, const struct test_case *test, char *const *environment)
{
    const char *folders = environment_get(environment, "PATH");
    SCOPED char *list = copy_string(folders ? folders : "/bin:/usr/bin"), *search_path = NULL;
    SCOPED char *wanted = strchr(name, '/') ? path_from_folder(test->folder, name) : copy_string(name);
    struct text path = TEXT(PATH_MAX);

    for (char *rest = list, *part; (part = strsep(&rest, ":"));) {
        SCOPED char *folder = path_from_folder(test->folder, part);
        append_item(&search_path, ":", folder);
    }
    errno = program_find(wanted, search_path, &path);
    return errno ? NULL : realpath(path.chars, NULL);
}

static char *must_locate(const struct field *field, const char *name, const struct test_case *test,
                         char *const *environment)
{
    char *path = locate(name, test, environment);

    if (!path)
        fail_at(field->entry, "cannot run %s: %s. It must be in PATH, or a path such as ./%s from %s.", name,
                strerror(errno), base_name(name), test->folder);
    return path;
}

/* The launcher's first word goes to hotbin-mpirun by its variable, and the others as arguments. */
static void add_launcher(const struct section *section, struct test_case *test, char *const *environment)
{
    static const char *const usual[] = {"mpirun", "mpiexec", "srun"};
    const struct field *field = find_field(section, FIELD_LAUNCHER),
                       *ranks = find_field(section, FIELD_RANKS);
    const char *inherited = environment_get(environment, "HOTBIN_LAUNCHER");
    struct ini_entry entry = {ranks->entry->path, ranks->entry->line, NULL, inherited ? inherited : ""};
    SCOPED string_list words = field ? filled_words(field, test) : split_value(&entry, SHAPE_COMMAND);

    for (size_t i = 0; i < COUNT_OF(usual) && !words.count; i++) {
        SCOPED char *path = locate(usual[i], test, environment);
        if (path)
            PUSH(words, copy_string(usual[i]));
    }
    if (!words.count)
        fail_at(ranks->entry,
                "there is no mpirun, mpiexec or srun in PATH. Load your MPI, or add 'launcher = ...'.");
    test->launcher = words.items[0];
    test->launcher_path = must_locate(field ? field : ranks, test->launcher, test, environment);
    for (size_t i = 1; i < words.count; i++)
        PUSH(test->words, words.items[i]);
    PUSH(test->words, copy_string("-n"));
    PUSH(test->words, format_string("%" PRId64, test->ranks));
}

/* Inside the script of `sh -c`, no quoting is right for every place where a value may stand. */
static void check_script(const struct field *field, const char *script, struct test_case *test)
{
    FOR_EACH (parameter, test->parameters)
        parameter->is_used = false;
    free(fill_placeholders(field->entry, script, &test->parameters));
    FOR_EACH (parameter, test->parameters) {
        SCOPED char *quoted = quote_word(parameter->value);
        if (parameter->is_used && *parameter->value && strcmp(quoted, parameter->value) != 0)
            fail_at(field->entry,
                    "the shell would read %s as code. Pass it as an argument: sh -c '... \"$1\"' sh {%s}",
                    quoted, parameter->name);
    }
}

static void check_scripts(const struct field *field, const string_list *words, struct test_case *test)
{
    bool follows_shell = false, wants_script = false;

    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (wants_script && *field->words.items[i] != '-') {
            check_script(field, field->words.items[i], test);
            follows_shell = wants_script = false;
        }
        wants_script |= follows_shell && word[0] == '-' && word[1] != '-' && strchr(word, 'c');
        follows_shell |= list_holds("sh,bash,dash,zsh,ksh,csh,tcsh", base_name(word));
    }
}

static void add_command(const struct section *section, struct test_case *test, char *const *environment)
{
    const struct field *field = find_field(section, FIELD_COMMAND);
    SCOPED string_list words = filled_words(field, test);
    const char *name = words.count ? words.items[0] : "";

    if (name_length(name) && name[name_length(name)] == '=')
        fail_at(field->entry, "no shell reads this line. Set the variable on a line of its own: env.%s",
                name);
    if (test->ranks > 0 && (find_launcher(name, words.count > 1 ? words.items[1] : NULL) ||
                            strcmp(base_name(name), "hotbin-mpirun") == 0))
        fail_at(field->entry,
                "with ranks, hotbin starts the launcher. Leave it out here, and give it and its "
                "options as 'launcher = ...'.");
    check_scripts(field, &words, test);
    test->program = must_locate(field, name, test, environment);
    if (test->ranks > 0)
        add_launcher(section, test, environment);
    FOR_EACH (word, words)
        PUSH(test->words, *word);
}

static char *describe_launch(const struct test_case *test)
{
    char *line = NULL;

    FOR_EACH (variable, test->variables) {
        SCOPED char *value = quote_word(strchr(*variable, '=') + 1);
        append_string(&line, "%s%.*s=%s", line ? " " : "", (int)strcspn(*variable, "="), *variable, value);
    }
    if (test->launcher)
        append_quoted(&line, test->launcher);
    FOR_EACH (word, test->words)
        append_quoted(&line, *word);
    return line;
}

void prepare_launch(const struct section *section, const char *beside, struct test_case *test)
{
    const struct field *folder = find_field(section, FIELD_FOLDER),
                       *options = find_field(section, FIELD_OPTIONS);
    struct text error = TEXT(2 * KIB);

    test->folder = folder ? find_path(folder, beside, true, test) : realpath(beside, NULL);
    if (!test->folder)
        fail("cannot find the folder of %s: %s. Give its full path.", section->heading.path, strerror(errno));
    test->input = find_path(find_field(section, FIELD_INPUT), test->folder, false, test);
    test->coverage_pattern = filled_text(find_field(section, FIELD_COVERAGE), test);
    add_variables(section, test);
    SCOPED_STRINGS environment = case_environment(test);
    if (!settings_load(environment.items, &(struct settings){0}, &error))
        fail_at(options ? options->entry : &section->heading, "%s.", error.chars);
    add_command(section, test, environment.items);
    test->command_line = describe_launch(test);
}

void exec_case(const struct test_case *test, const char *profile)
{
    SCOPED char *hotbin = realpath("/proc/self/exe", NULL), *names = NULL;
    const char *input = test->input ? test->input : "/dev/null";
    int fd = open(input, O_RDONLY);
    string_list words = {0};

    failure_status = STATUS_RUN_FAILED;
    if (!hotbin)
        fail("cannot find its own installation: %s. Was it replaced?", strerror(errno));
    if (fd < 0 || dup2(fd, STDIN_FILENO) < 0)
        fail("cannot read %s: %s.", input, strerror(errno));
    if (chdir(test->folder) != 0)
        fail("cannot enter %s: %s.", test->folder, strerror(errno));
    closefrom(STDERR_FILENO + 1);
    setenv("PWD", test->folder, 1);
    FOR_EACH (variable, test->variables) {
        putenv(*variable);
        append_string(&names, "%s%.*s", names ? "," : "", (int)strcspn(*variable, "="), *variable);
    }
    setenv("HOTBIN_OUTPUT", profile, 1);
    setenv("HOTBIN_QUIET", "1", 1);
    if (names)
        setenv(FORWARD_VARIABLE, names, 1);
    if (test->launcher) {
        setenv("HOTBIN_LAUNCHER", test->launcher, 1);
        PUSH(words, sibling_path(hotbin, "hotbin-mpirun"));
    } else {
        PUSH(words, hotbin);
        PUSH(words, "run");
        PUSH(words, "--");
    }
    FOR_EACH (word, test->words)
        PUSH(words, *word);
    PUSH(words, NULL);
    exec_program(words.items[0], words.items);
}
