/* Turns a linker's name into the one in the source: C++, Rust, and Fortran module procedures. */
#pragma once

char *demangle(const char *symbol);
