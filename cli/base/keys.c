#include "cli/base/keys.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "cli/base/files.h"
#include "cli/base/terminal.h"

int keys_write(const char *path, const struct key *keys, const void *values, bool is_new)
{
    FILE *file = fopen(path, is_new ? "wxe" : "we");

    if (!file)
        return errno;
    for (const struct key *key = keys; key->name; key++) {
        const void *field = (const char *)values + key->field;
        fprintf(file, "%s=", key->name);
        if (key->is_text)
            print_safely(file, *(const char *const *)field);
        else
            fprintf(file, "%" PRIu64, *(const uint64_t *)field);
        fputc('\n', file);
    }
    return fclose(file) == 0 ? 0 : errno;
}

void keys_read(const char *path, const struct key *keys, void *values)
{
    SCOPED char *text = read_text_file(path, MIB);

    for (char *rest = text, *value; (value = strsep(&rest, "\r\n"));) {
        const char *name = strsep(&value, "=");
        for (const struct key *key = keys; value && key->name; key++) {
            void *field = (char *)values + key->field;
            if (strcmp(name, key->name) == 0 && !key->is_text)
                *(uint64_t *)field = strtoull(value, NULL, 10);
            else if (strcmp(name, key->name) == 0 && !*(char **)field)
                *(char **)field = copy_string(value);
        }
    }
}
