/* The histogram of the sizes of reads and writes. */
#include <criterion/criterion.h>

#include "common/subjects/io/format.h"
#include "test/unit/random.h"

static void check_class(uint64_t bytes)
{
    unsigned size = io_size_class(bytes);

    cr_assert(size < IO_SIZE_CLASSES && io_size_class_start(size) <= bytes);
    cr_assert(size == IO_SIZE_CLASSES - 1 || bytes < io_size_class_start(size + 1));
}

Test(io, a_size_lies_between_the_bounds_of_its_class)
{
    uint64_t seed = 1;

    for (int bit = 0; bit < 64; bit++) {
        check_class(1ULL << bit);
        check_class((1ULL << bit) - 1);
    }
    for (int i = 0; i < 1000; i++) {
        uint64_t bytes = random_next(&seed);
        check_class(bytes >> random_below(&seed, 64));
    }
}
