#include "cli/commands/run/alias.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "common/folder.h"

/* Others may look, since a program may change its user before it starts a child. */
enum { FOLDER_MODE = 0755 };

bool needs_alias(const char *path)
{
    /* The loader splits the list at the first two, and expands $LIB and the like. */
    return strpbrk(path, " :$");
}

static bool is_only_ours(const char *folder)
{
    struct stat status;

    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* Whether a stranger could replace a part of this path, which has no links. Where all may write, it takes the
 * sticky bit and an entry of ours or root's to prevent that. */
static bool is_exposed(const char *folder)
{
    SCOPED char *path = copy_string(folder);
    struct stat entry, parent;

    for (char *slash; (slash = strrchr(path, '/'));) {
        if (lstat(path, &entry) != 0)
            return true;
        *slash = '\0';
        if (lstat(*path ? path : "/", &parent) != 0 ||
            ((parent.st_mode & S_IWOTH) &&
             (!(parent.st_mode & S_ISVTX) || (entry.st_uid != geteuid() && entry.st_uid != 0))))
            return true;
    }
    return false;
}

/* The link keeps the file's name, by which the library knows itself in LD_PRELOAD. */
static char *link_in(const char *folder, const char *target)
{
    char present[PATH_MAX] = "";

    if (needs_alias(folder) || !is_only_ours(folder) || is_exposed(folder))
        return NULL;
    SCOPED char *link = format_string("%s/%s", folder, base_name(target));
    /* Many ranks may do this at once. */
    if ((symlink(target, link) != 0 && errno != EEXIST) || readlink(link, present, sizeof present - 1) < 0 ||
        strcmp(present, target) != 0)
        return NULL;
    return copy_string(link);
}

static char *link_in_cache(const char *target)
{
    SCOPED char *given = cache_folder();
    SCOPED char *parent = given && make_folders(given) == 0 ? realpath(given, NULL) : NULL;

    if (!parent || needs_alias(parent) || is_exposed(parent))
        return NULL;
    SCOPED char *folder = format_string("%s/lib-%016" PRIx64, parent, hash_string(0, target));
    mkdir(folder, FOLDER_MODE);
    return link_in(folder, target);
}

/* The folder's name ends in random letters. Later runs use it again, once they have checked whose it is. */
static char *link_in_temporary(const char *given, const char *target)
{
    SCOPED char *parent = given ? realpath(given, NULL) : NULL;
    char *link = NULL;
    glob_t earlier = {0};

    if (!parent || needs_alias(parent))
        return NULL;
    SCOPED char *stem =
        format_string("%s/hotbin-lib-%016" PRIx64 "-", parent, hash_string(geteuid(), target));
    SCOPED char *pattern = format_string("%s*", stem), *fresh = format_string("%sXXXXXX", stem);
    glob(pattern, 0, NULL, &earlier);
    for (size_t i = 0; i < earlier.gl_pathc && !link; i++)
        link = link_in(earlier.gl_pathv[i], target);
    globfree(&earlier);
    if (!link && mkdtemp(fresh) && (chmod(fresh, FOLDER_MODE) != 0 || !(link = link_in(fresh, target))))
        rmdir(fresh);
    return link;
}

char *make_alias(const char *path, bool *is_local)
{
    const char *temporary[] = {getenv("TMPDIR"), P_tmpdir};
    char *link = link_in_cache(path);

    *is_local = !link;
    for (size_t i = 0; i < COUNT_OF(temporary) && !link; i++)
        link = link_in_temporary(temporary[i], path);
    if (!link)
        fail("LD_PRELOAD cannot name %s, and there is no safe place for a link to it. Set XDG_CACHE_HOME to "
             "a folder of your own whose path has no space, colon or dollar sign.",
             path);
    return link;
}
