/* An experiment's statistics, and the words of its file. */
#include <criterion/criterion.h>
#include <math.h>

#include "cli/base/shell.h"
#include "cli/commands/experiment/database.h"
#include "cli/commands/experiment/words.h"
#include "test/unit/random.h"

static struct database open_samples(void)
{
    struct database database = database_open_copy("/nonexistent");

    EXECUTE(&database, "CREATE TABLE samples (trial, value)");
    return database;
}

/* Run times are skewed like this one, an exponential, whose median is ln 2. */
Test(experiment, the_medians_interval_covers_the_truth_about_95_times_in_100)
{
    enum { TRIALS = 1500 };
    static const int sizes[] = {6, 9, 17, 44};
    uint64_t seed = 7;

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct database database = open_samples();
        for (int at = 0; at < TRIALS * sizes[i]; at++)
            EXECUTE(&database, "INSERT INTO samples VALUES (?, ?)", id_cell(at / sizes[i]),
                    real_cell(-log(1 - random_fraction(&seed))));
        SCOPED_TABLE share = QUERY(&database,
                                   "SELECT avg(covers) FROM (SELECT ? BETWEEN median_low(value) AND "
                                   "median_high(value) AS covers FROM samples GROUP BY trial)",
                                   real_cell(M_LN2));
        cr_assert_float_eq(cell_number(share.cells.items[0]), 0.96, 0.02, "with %d runs", sizes[i]);
        database_close(&database);
    }
}

Test(experiment, the_median_skips_unknown_values_and_five_have_no_interval)
{
    struct database database = open_samples();

    EXECUTE(&database, "INSERT INTO samples VALUES (1, 9), (1, 1), (1, NULL), (1, 4), (1, 2), (1, 3), "
                       "(2, 8), (2, 2), (3, NULL)");
    SCOPED_TABLE rows =
        QUERY(&database, "SELECT median(value), median_low(value) FROM samples GROUP BY trial");
    cr_assert_eq(cell_number(table_row(&rows, 0)[0]), 3);
    cr_assert_eq(table_row(&rows, 0)[1].kind, CELL_EMPTY);
    cr_assert_eq(cell_number(table_row(&rows, 1)[0]), 5);
    cr_assert_eq(table_row(&rows, 2)[0].kind, CELL_EMPTY);
    database_close(&database);
}

static char *random_word(uint64_t *seed)
{
    static const char letters[] = "av {}'\"\\$;#,|*~\t\x1b\xff";
    char *word = allocate(12, 1);

    for (uint64_t i = random_below(seed, 12); i-- > 0;)
        word[i] = letters[random_below(seed, sizeof letters - 1)];
    return word;
}

Test(experiment, quoted_words_read_back_as_they_were)
{
    enum { TRIALS = 2000, WORDS = 3 };
    uint64_t seed = 3;

    for (int trial = 0; trial < TRIALS; trial++) {
        string_list words = {0};
        SCOPED char *line = NULL;
        for (int i = 0; i < WORDS; i++)
            PUSH(words, random_word(&seed));
        FOR_EACH (word, words)
            append_quoted(&line, *word);
        string_list read = split_value(&(struct ini_entry){"test", 1, "command", line}, SHAPE_COMMAND);
        cr_assert_eq(read.count, WORDS, "%s", line);
        for (int i = 0; i < WORDS; i++)
            cr_assert_str_eq(read.items[i], words.items[i]);
        string_list_free(&words);
        string_list_free(&read);
    }
}

Test(experiment, a_value_is_never_expanded_again)
{
    uint64_t seed = 5;

    for (int trial = 0; trial < 2000; trial++) {
        SCOPED char *value = random_word(&seed), *expected = format_string("%s{v}${v}%s", value, value);
        parameter_list parameters = {&(struct parameter){"v", value}, 1};
        SCOPED char *filled = fill_placeholders(&(struct ini_entry){"test"}, "{v}{{v}}${v}{V}", &parameters);
        cr_assert_str_eq(filled, expected);
    }
}
