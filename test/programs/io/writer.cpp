// Writes through an ofstream and through cout, and reads the file back.
#include <fstream>
#include <iostream>

#include "burn.h"

HOT void write_table()
{
    std::ofstream table("table.dat");

    for (int row = 0; row < 500; row++)
        table << row << std::endl; // flushed
    for (int row = 0; row < 50000; row++)
        table << row << '\n';
}

int main()
{
    long sum = 0;

    write_table();
    std::ifstream table("table.dat");
    for (long number; table >> number;)
        sum += number;
    std::cout << sum << '\n';
}
