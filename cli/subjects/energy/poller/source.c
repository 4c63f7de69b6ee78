#include "cli/subjects/energy/poller/source.h"

#include <errno.h>
#include <string.h>

#include "cli/base/files.h"
#include "common/text.h"

static enum energy_kind kind_of(const char *name)
{
    static const char *const prefixes[ENERGY_KIND_COUNT] = {
        [ENERGY_PACKAGE] = "package-", [ENERGY_CORE] = "core",     [ENERGY_UNCORE] = "uncore",
        [ENERGY_DRAM] = "dram",        [ENERGY_PLATFORM] = "psys",
    };

    for (int kind = ENERGY_PACKAGE; kind < ENERGY_KIND_COUNT; kind++)
        if (starts_with(name, prefixes[kind]))
            return kind;
    return ENERGY_OTHER;
}

struct energy_domain energy_domain_named(const char *parent, const char *name, uint64_t range_uj)
{
    struct energy_domain domain = {{.kind = kind_of(name)}, range_uj};
    struct text text = text_over(domain.record.name, sizeof domain.record.name);

    /* A host has one platform, through whichever socket it is read. */
    if (domain.record.kind == ENERGY_PLATFORM)
        TEXT_ADD(&text, "psys");
    else
        TEXT_ADD(&text, parent ? parent : "", parent ? "/" : "", name);
    return domain;
}

uint32_t energy_source_find(const struct energy_source *source, const struct energy_domain *domain)
{
    FOR_EACH (known, source->domains)
        if (strcmp(known->record.name, domain->record.name) == 0)
            return known - source->domains.items;
    return NOT_FOUND;
}

static bool is_virtual_machine(void)
{
    SCOPED char *cpus = read_text_file("/proc/cpuinfo", MIB);

    return cpus && strstr(cpus, " hypervisor");
}

static char *explain(int error, const char *folder, bool was_named)
{
    if (error == EACCES || error == EPERM)
        return format_string(
            "RAPL is there, but since Linux 5.10 only root may read it. Ask an administrator to let a group "
            "of yours read %s/*/energy_uj (chgrp and chmod g+r, at each boot).",
            folder);
    if (error != ENOENT)
        return format_string("the RAPL counters in %s cannot be read: %s. Ask an administrator to check "
                             "the intel_rapl_msr driver.",
                             folder, strerror(error));
    if (was_named)
        return format_string("there is no RAPL in %s, as in a virtual machine: it has no intel-rapl zone. "
                             "Check --powercap-dir; on bare metal, ask an administrator to load "
                             "intel_rapl_msr.",
                             folder);
    if (is_virtual_machine())
        return copy_string("there is no RAPL here, because this is a virtual machine. Run on bare metal, or "
                           "ask an administrator to measure on its host.");
    return copy_string("there is no RAPL here. Ask an administrator to run 'modprobe intel_rapl_msr', which "
                       "serves AMD too, or in a container to mount /sys/devices/virtual/powercap for "
                       "--powercap-dir.");
}

char *energy_source_open(const char *powercap_folder, struct energy_source *source)
{
    const char *folder = powercap_folder ? powercap_folder : POWERCAP_FOLDER;
    struct energy_source tree;
    int error = powercap_open(folder, &tree);
    bool uses_papi = !powercap_folder && papi_energy_open(&tree, source);

    if (uses_papi || error)
        powercap_close(&tree);
    if (uses_papi)
        return NULL;
    *source = tree;
    return error ? explain(error, folder, powercap_folder) : NULL;
}
