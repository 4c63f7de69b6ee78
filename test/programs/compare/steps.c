/* usage: steps MILLISECONDS. Sleeps that long in each of nine executions of a region, after one of another.
 */
#include <hotbin.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    hotbin_region_begin("setup");
    hotbin_region_end("setup");
    for (int i = 0; i < 9 && argc > 1; i++) {
        hotbin_region_begin("step");
        usleep(1000 * strtoul(argv[1], NULL, 10));
        hotbin_region_end("step");
    }
    return 0;
}
