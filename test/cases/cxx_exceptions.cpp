// C++ services throw and catch exceptions in several threads at once, keeping the unwinder busy.
// build: -pthread
// hot: hot_validator
#include <atomic>
#include <stdexcept>
#include <stdio.h>
#include <thread>
#include <vector>

#include "burn.h"

static std::atomic<int> caught, destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

__attribute__((noinline)) static void parse(int depth)
{
    Guard guard;
    if (depth == 0)
        throw std::runtime_error("bad record");
    if (depth > 0)
        parse(depth - 1);
}

HOT void hot_validator()
{
    for (int batch = 0; batch < 80; batch++) {
        for (int i = 0; i < 50; i++) {
            try {
                parse(5);
            } catch (const std::runtime_error &) {
                caught++;
            }
        }
        BURN(0.001);
    }
}

int main()
{
    std::vector<std::thread> threads;
    for (int i = 0; i < 3; i++)
        threads.emplace_back(hot_validator);
    for (auto &thread : threads)
        thread.join();
    printf("caught: %d, guards destroyed: %d\n", caught.load(), destroyed.load());
    return 0;
}
