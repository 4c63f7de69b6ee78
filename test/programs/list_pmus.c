/* usage: list_pmus LIBPFM
 * Prints the PMUs that this libpfm finds here. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>

#define CALL(name, ...) ((__typeof__(&(name)))dlsym(library, #name))(__VA_ARGS__)

int main(int count, char **words)
{
    void *library = count > 1 ? dlopen(words[1], RTLD_NOW) : NULL;

    if (!library || CALL(pfm_initialize) != PFM_SUCCESS)
        return 1;
    for (int pmu = 0, result = 0; result != PFM_ERR_INVAL; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        result = CALL(pfm_get_pmu_info, pmu, &info);
        if (result == PFM_SUCCESS && info.is_present)
            puts(info.name);
    }
    return 0;
}
