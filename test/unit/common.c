#include <criterion/criterion.h>
#include <stdio.h>

#include "common/job.h"
#include "common/settings.h"
#include "test/unit/random.h"

#define ENVIRONMENT(...) ((char *const[]){__VA_ARGS__, NULL})

Test(text, stays_terminated_and_says_when_it_overflows)
{
    struct text text = TEXT(8);

    TEXT_ADD(&text, "abc");
    text_add_hex(&text, 0xbeef);
    cr_assert_str_eq(text.chars, "abcbeef");
    cr_assert(!text.overflowed);
    text_add_number(&text, 1);
    cr_assert_str_eq(text.chars, "abcbeef");
    cr_assert(text.overflowed);
}

Test(text, numbers_read_back_and_overflow_is_refused)
{
    const char *too_large = "18446744073709551616";
    uint64_t seed = 1, number;

    for (int i = 0; i < 1000; i++) {
        struct text text = TEXT(24);
        uint64_t written = random_next(&seed) >> i % 64;
        const char *cursor = text.chars;
        text_add_number(&text, written);
        cr_assert(scan_number(&cursor, &number) && number == written && !*cursor);
    }
    cr_assert(!scan_number(&too_large, &number));
}

Test(text, a_shell_reads_back_any_word)
{
    static const char alphabet[] = "a '\"\\$`*;\n&|<>(){}~#!=-";
    uint64_t seed = 2;

    for (int i = 0; i < 40; i++) {
        struct text command = TEXT(200);
        char word[16] = "", echoed[16] = "";
        for (uint64_t at = random_below(&seed, sizeof word); at > 0; at--)
            word[at - 1] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        TEXT_ADD(&command, "printf %s ");
        text_add_shell_word(&command, word);
        FILE *shell = popen(command.chars, "r");
        cr_assert_eq(fread(echoed, 1, sizeof echoed - 1, shell), strlen(word));
        pclose(shell);
        cr_assert_str_eq(echoed, word);
    }
}

Test(settings, the_default_period_is_out_of_step_with_every_usual_tick)
{
    static const uint64_t ticks_hz[] = {100, 250, 300, 1000};
    struct text error = TEXT(256);
    struct settings settings;

    cr_assert(settings_load(ENVIRONMENT("HOME=/"), &settings, &error));
    cr_assert_float_eq(1e9 / (double)settings.period, 200, 5);
    for (size_t i = 0; i < COUNT_OF(ticks_hz); i++)
        cr_assert_gt(settings.period % (NS_PER_S / ticks_hz[i]), 10 * NS_PER_US);
}

Test(settings, flags_combine_in_any_letter_case)
{
    struct text error = TEXT(256);
    struct settings settings;

    cr_assert(settings_load(ENVIRONMENT("HOTBIN_MODE=Profil", "HOTBIN_PROFIL_FLAGS=posix,COMPRESS,random"),
                            &settings, &error));
    cr_assert_eq(settings.profil_flags, PROFIL_COMPRESS | PROFIL_RANDOM);
    cr_assert(
        !settings_load(ENVIRONMENT("HOTBIN_MODE=profil", "HOTBIN_PROFIL_FLAGS=random,"), &settings, &error));
}

Test(settings, a_rank_list_holds_exactly_its_ranks)
{
    for (uint64_t rank = 0; rank < 12; rank++)
        cr_assert_eq(rank_list_holds("0,4-7,10", rank), rank == 0 || (rank >= 4 && rank <= 7) || rank == 10);
}

Test(job, a_batch_script_is_no_rank_and_the_innermost_launcher_wins)
{
    cr_assert_eq(job_from_environment(ENVIRONMENT("SLURM_PROCID=0", "SLURM_NTASKS=8", "SLURM_JOB_ID=1")).rank,
                 NO_RANK);
    struct job job = job_from_environment(ENVIRONMENT("SLURM_PROCID=1", "SLURM_STEP_NUM_TASKS=2",
                                                      "OMPI_COMM_WORLD_RANK=5", "OMPI_COMM_WORLD_SIZE=8"));
    cr_assert(job.rank == 5 && job.size == 8);
}

Test(job, launchers_are_known_by_their_whole_name)
{
    cr_assert(find_launcher("/usr/bin/mpirun.mpich", NULL) && find_launcher("srun", "-n") &&
              find_launcher("/opt/hydra_pmi_proxy", NULL) && find_launcher("flux", "run"));
    cr_assert(!find_launcher("./srunner", NULL) && !find_launcher("/mpirun/app", NULL) &&
              !find_launcher("./flux", "mesh.in"));
    cr_assert(names_a_daemon("PATH=/a:$PATH ; /opt/bin/orted -mca ess env") &&
              names_a_daemon("\"/a/hydra_pmi_proxy\""));
    cr_assert(!names_a_daemon("sorted.txt") && !names_a_daemon("/opt/prte/bin/app"));
}
