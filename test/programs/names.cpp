// Burns its time in a C++ function with a very long name.
#include <map>
#include <string>
#include <vector>

#include "burn.h"

namespace physics
{
template <typename Table> struct Solver {
    NOT_MERGED void relax(const Table &, std::vector<std::string> &)
    {
        BURN(0.2);
    }
};
} // namespace physics

int main()
{
    std::map<std::string, std::vector<double>> table;
    std::vector<std::string> names;

    physics::Solver<decltype(table)>().relax(table, names);
}
