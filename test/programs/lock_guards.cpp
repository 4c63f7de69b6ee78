// The standard library's ways to hold a lock. Each function waits for the one of the same style.
#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <unistd.h>

#include "burn.h"

static std::mutex one, two, other;
static std::shared_mutex shared;
static std::recursive_timed_mutex timed;
static std::atomic<int> holders;

#define PAIR(name, hold, wait) \
    HOT void hold_##name() \
    { \
        hold; \
        holders++; \
        usleep(150000); \
    } \
    HOT void wait_##name() \
    { \
        wait; \
    }

PAIR(guard, std::lock_guard<std::mutex> guard(one), std::lock_guard<std::mutex> guard(one))
PAIR(scoped, std::scoped_lock guard(two, other), std::scoped_lock guard(two, other))
PAIR(shared, std::unique_lock guard(shared), std::shared_lock guard(shared))
PAIR(timed, std::unique_lock guard(timed), std::unique_lock guard(timed, std::chrono::seconds(9)))

int main()
{
    std::thread holding[] = {std::thread(hold_guard), std::thread(hold_scoped), std::thread(hold_shared),
                             std::thread(hold_timed)};

    while (holders < 4)
        usleep(1000);
    std::thread waiting[] = {std::thread(wait_guard), std::thread(wait_scoped), std::thread(wait_shared),
                             std::thread(wait_timed)};
    for (int i = 0; i < 4; i++) {
        holding[i].join();
        waiting[i].join();
    }
}
