#include "cli/symbols/origin.h"

#include <ctype.h>
#include <string.h>

#include "cli/symbols/debug_info.h"
#include "common/text.h"

#define RENAMED_BY_LINKER ".lto_priv."

static size_t stem_length(const char *name)
{
    return strcspn(name, ".@");
}

static uint64_t hash_stem(const char *name)
{
    uint64_t hash = 0;

    for (size_t i = 0, length = stem_length(name); i < length; i++)
        hash = hash_mix(hash, (unsigned char)name[i]);
    return hash;
}

static const struct symbol *symbol_at(const struct symbol_table *table, uint32_t index)
{
    return index == NOT_FOUND ? NULL : &table->items[index];
}

static const struct symbol *first_relative(struct symbol_table *table, const struct symbol *symbol)
{
    for (size_t i = table->first_relatives.count ? 0 : table->count; i-- > 0;) {
        const char *name = table->items[i].name;
        uint32_t *first = map_slot(&table->first_relatives, hash_stem(name), stem_length(name));
        table->items[i].next_relative = *first;
        *first = i;
    }
    return symbol_at(table,
                     map_find(&table->first_relatives, hash_stem(symbol->name), stem_length(symbol->name)));
}

static const struct symbol *next_relative(const struct symbol_table *table, const struct symbol *symbol)
{
    return symbol_at(table, symbol->next_relative);
}

bool has_foreign_relative(struct symbol_table *table, const struct symbol *symbol)
{
    for (const struct symbol *other = first_relative(table, symbol); other;
         other = next_relative(table, other))
        if (other->object != symbol->object)
            return true;
    return false;
}

static bool is_piece(const struct symbol *symbol)
{
    return symbol->name[stem_length(symbol->name)] == '.';
}

/* The C++ ABI marks a static function with an L before its last name. */
static bool is_external_cpp(const char *name)
{
    if (!starts_with(name, "_Z") || strstr(name, "_GLOBAL__N_"))
        return false;
    const char *at = name + strlen("_Z");
    for (at += strspn(at, "ZNK"); isdigit((unsigned char)*at);) {
        char *end;
        size_t length = strtoul(at, &end, 10);
        at = end + strnlen(end, length);
    }
    return *at != 'L';
}

/* A copy or a part of a global function is local. So is one of a static function that has left no symbol. */
static bool is_piece_of(struct symbol_table *table, const struct symbol *piece, const struct symbol *global,
                        struct debug_info *info)
{
    const char *file = info ? debug_info_find_first_file(info, piece->start) : NULL;

    if (file)
        return file == debug_info_find_first_file(info, global->start);
    for (const struct symbol *other = first_relative(table, piece); other;
         other = next_relative(table, other))
        if (other->object != piece->object && strcmp(other->name, piece->name) == 0)
            return false;
    return true;
}

static const struct symbol *find_owner(struct symbol_table *table, const struct symbol *piece,
                                       struct debug_info *info)
{
    const struct symbol *global = NULL;

    for (const struct symbol *other = first_relative(table, piece); other;
         other = next_relative(table, other)) {
        if (!is_piece(other) && other->object == piece->object)
            return other;
        global = !is_piece(other) && !other->object ? other : global;
    }
    return global && is_piece_of(table, piece, global, info) ? global : NULL;
}

static const char *find_file(struct symbol_table *table, const struct symbol *symbol, struct debug_info *info,
                             struct string_pool *strings)
{
    const char *renamed = strstr(symbol->name, RENAMED_BY_LINKER), *file = NULL;
    bool is_outlined = strstr(symbol->name, "._omp_");

    if (info && !is_outlined && debug_info_find_origin(info, symbol->start, &file))
        return file;
    if (renamed)
        return intern_and_free(
            strings,
            format_string("#%ld", 1 + strtol(renamed + strlen(RENAMED_BY_LINKER), NULL, 10) % INT32_MAX));
    if (!symbol->object || (is_piece(symbol) && is_external_cpp(symbol->name)))
        return NULL;
    const struct symbol *owner = is_piece(symbol) ? find_owner(table, symbol, info) : NULL;
    if (owner)
        return find_file(table, owner, info, strings);
    file = info ? debug_info_find_first_file(info, symbol->start) : NULL;
    /* Where there are only line tables, inlined copies have no origin, and a lone function must agree. */
    if (file && !is_outlined && !has_foreign_relative(table, symbol))
        return NULL;
    return file ? file : symbol->object;
}

struct origin find_origin(struct symbol_table *table, struct symbol *symbol, struct debug_info *debug_info,
                          struct string_pool *strings)
{
    if (symbol->has_origin && debug_info)
        return symbol->origin;
    struct origin origin = {find_file(table, symbol, debug_info, strings)};

    for (const struct symbol *other = first_relative(table, symbol); other;
         other = next_relative(table, other)) {
        if (!origin.file || other == symbol || strcmp(other->name, symbol->name) != 0)
            continue;
        const char *file = find_file(table, other, debug_info, strings);
        if (file != origin.file)
            origin.parts = max_u64(origin.parts, 1 + count_shared_parts(origin.file, file));
    }
    symbol->has_origin = debug_info;
    return symbol->origin = origin;
}

uint32_t count_shared_parts(const char *a, const char *b)
{
    uint32_t parts = 0;

    if (!a || !b)
        return 0;
    const char *x = strchr(a, '\0'), *y = strchr(b, '\0');
    for (; x > a && y > b && x[-1] == y[-1]; x--, y--)
        parts += x[-1] == '/';
    return parts + ((x == a || x[-1] == '/') && (y == b || y[-1] == '/') && *x && *x != '/');
}

char *name_with_origin(const char *name, struct origin origin)
{
    if (!origin.file || !origin.parts)
        return copy_string(name);
    const char *tail = strchr(origin.file, '\0');
    while (tail > origin.file && (tail[-1] != '/' || --origin.parts))
        tail--;
    return format_string("%s [%s]", name, tail);
}
