/* The header in strict C89, where errno must survive the first call. */
#include <hotbin.h>

int main(void)
{
    errno = EDOM;
    hotbin_region_begin("oldest");
    hotbin_region_end("oldest");
    return errno != EDOM;
}
