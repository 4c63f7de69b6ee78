#include "preload/imports.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

#include "preload/sample/modules.h"

static const ElfW(Ehdr) * object_header(const struct link_map *object)
{
    struct dl_find_object found;

    if (!object->l_name[0])
        return program_header;
    return _dl_find_object(object->l_ld, &found) == 0 ? found.dlfo_map_start : NULL;
}

static const ElfW(Phdr) * find_segment(const struct link_map *object, uint32_t type, uintptr_t address)
{
    const ElfW(Ehdr) *header = object_header(object);

    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)((const char *)header + header->e_phoff);
    for (unsigned i = 0; i < header->e_phnum; i++, segment++)
        if (segment->p_type == type &&
            (!address || address - object->l_addr - segment->p_vaddr < segment->p_memsz))
            return segment;
    return NULL;
}

const ElfW(Phdr) * object_segment(const struct link_map *object, uint32_t type)
{
    return find_segment(object, type, 0);
}

static uintptr_t dynamic_value(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these in place, except where the section is read-only, as in the vDSO. */
static const void *dynamic_pointer(const struct link_map *object, ElfW(Sxword) tag)
{
    uintptr_t value = dynamic_value(object, tag);

    return (const void *)(value && value < object->l_addr ? value + object->l_addr : value);
}

static void write_slot(const struct link_map *object, void **slot, void *value)
{
    const ElfW(Phdr) *home = find_segment(object, PT_LOAD, (uintptr_t)slot),
                     *relro = object_segment(object, PT_GNU_RELRO);
    uintptr_t page = (uintptr_t)slot & -(uintptr_t)PAGE_BYTES,
              relro_start = relro ? object->l_addr + relro->p_vaddr : 0;
    /* The loader protects whole pages only. */
    bool is_protected =
        relro && page + PAGE_BYTES > relro_start && page + PAGE_BYTES <= relro_start + relro->p_memsz;

    if (!home || !(home->p_flags & PF_W) ||
        (is_protected && SYSTEM(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE) != 0))
        return;
    *slot = value;
    if (is_protected)
        SYSTEM(mprotect, page, PAGE_BYTES, PROT_READ);
}

void imports_rewrite(const struct link_map *object, import_rewriter *rewrite, const void *argument)
{
    static const ElfW(Sxword) tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const ElfW(Sym) *symbols = dynamic_pointer(object, DT_SYMTAB);
    const char *names = dynamic_pointer(object, DT_STRTAB);

    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        const ElfW(Rela) *relocations = dynamic_pointer(object, tables[t][0]);
        size_t count = relocations ? dynamic_value(object, tables[t][1]) / sizeof *relocations : 0;
        /* The relative relocations, which are most of them, come first. */
        for (size_t i = tables[t][0] == DT_RELA ? dynamic_value(object, DT_RELACOUNT) : 0; i < count; i++) {
            if (!RELOCATION_IS_IMPORT(ELF64_R_TYPE(relocations[i].r_info)) || relocations[i].r_addend)
                continue;
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
            void **slot = (void **)(object->l_addr + relocations[i].r_offset);
            void *value =
                rewrite(names + symbol->st_name, ELF64_ST_BIND(symbol->st_info) == STB_WEAK, *slot, argument);
            if (value != *slot)
                write_slot(object, slot, value);
        }
    }
}

static void *look_up_redirect(const char *name, bool is_weak, void *present, const void *redirects)
{
    (void)is_weak;
    for (const struct redirect *redirect = redirects; redirect->name; redirect++)
        if (redirect->name[0] == name[0] && strcmp(redirect->name, name) == 0)
            return redirect->replacement;
    return present;
}

void imports_redirect(const struct link_map *object, const struct redirect *redirects)
{
    imports_rewrite(object, look_up_redirect, redirects);
}
