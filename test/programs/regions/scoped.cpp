// Leaves a scoped region by an exception, three times out of ten.
#include <hotbin.h>

#include <cstdio>

static void attempt(int number)
{
    hotbin::region scope("attempt");

    if (number < 3)
        throw number;
}

int main()
{
    for (int i = 0; i < 10; i++) {
        try {
            attempt(i);
        } catch (int number) {
            std::printf("caught %d\n", number);
        }
    }
}
