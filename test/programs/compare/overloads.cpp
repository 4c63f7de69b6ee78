// Burns its time in two overloads, a member function, and a function that is inlined into that.
#include "burn.h"

#ifndef COUNT_TYPE
#define COUNT_TYPE int
#endif

namespace physics
{
NOT_MERGED void push(int)
{
    BURN(0.03);
}

NOT_MERGED void push(double)
{
    BURN(0.03);
}

#ifdef INLINE_HELPER
static inline
    __attribute__((always_inline))
#else
static NOT_MERGED
#endif
    void
    helper(double seconds)
{
    BURN(seconds);
}

// Inlined in one place and called in another.
static inline __attribute__((always_inline)) void both_ways(double seconds)
{
    BURN(seconds);
}

void (*volatile called)(double) = both_ways;

template <typename Cell> struct Grid {
    NOT_MERGED void relax(COUNT_TYPE) const
    {
        BURN(0.05); // relax's line
        helper(0.05);
    }
};
} // namespace physics

int main()
{
    physics::both_ways(0.03);
    physics::called(0.03);
    physics::push(1);
    physics::push(1.0);
    physics::Grid<float>().relax(1);
}
