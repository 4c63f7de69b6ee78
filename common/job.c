#include "common/job.h"

#include <string.h>

#include "common/settings.h"

static bool read_number(char *const *environment, const char *name, uint64_t *number)
{
    const char *value = environment_get(environment, name);

    return value && scan_number(&value, number) && *number <= INT32_MAX;
}

static uint64_t hash_variables(char *const *environment, const char *const *names)
{
    uint64_t hash = 0;

    if (!*names || !environment_get(environment, *names))
        return 0;
    for (; *names; names++) {
        const char *value = environment_get(environment, *names);
        hash = hash_string(hash, value ? value : "");
    }
    return hash;
}

struct job job_from_environment(char *const *environment)
{
    /* The innermost launcher comes first: mpirun inside a Slurm step leaves both sets of variables.
     * A batch script has SLURM_PROCID too, but no step, so each row needs both rank and size. */
    static const struct {
        const char *rank, *size, *id[4];
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK",
         "OMPI_COMM_WORLD_SIZE",
         {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
        {"PMI_RANK", "PMI_SIZE", {"PMI_JOBID", "SLURM_STEP_ID"}},
        {"PMI_ID", NULL, {"PMI_PORT"}}, /* Hydra's -pmi-port leaves the size to MPI_Init. */
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    };

    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        uint64_t rank, size = 0;
        if (read_number(environment, launchers[i].rank, &rank) &&
            (launchers[i].size ? read_number(environment, launchers[i].size, &size)
                               : environment_get(environment, launchers[i].id[0]) != NULL))
            return (struct job){(int32_t)rank, (uint32_t)size, hash_variables(environment, launchers[i].id)};
    }
    return (struct job){.rank = NO_RANK};
}

bool is_launcher(const char *program_path)
{
    static const char *const names[] = {"mpirun",
                                        "mpiexec",
                                        "orterun",
                                        "orted",
                                        "prterun",
                                        "prte",
                                        "prted",
                                        "srun",
                                        "slurmstepd",
                                        "hydra_pmi_proxy",
                                        "hydra_bstrap_proxy",
                                        "oshrun"};
    const char *name = base_name(program_path);

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!starts_with(name, names[i]))
            continue;
        char next = name[strlen(names[i])];
        if (next == '\0' || next == '.')
            return true;
    }
    return false;
}
