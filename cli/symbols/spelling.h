/* Plainer spellings of a function's name, by which people type it and by which two builds agree on it. */
#pragma once

/* Turns a linker's name into the one in the source: C++, Rust, and Fortran module procedures. */
char *demangle(const char *symbol);

/* Each drops more than the one before. */
enum spelling {
    SPELLING_FULL,
    SPELLING_SOURCE,       /* No marks of the compiler's copies and pieces, as in .isra.0 and .cold. */
    SPELLING_NO_ARGUMENTS, /* Nor what follows them, such as const, nor ABI tags. */
    SPELLING_NO_TEMPLATES,
    SPELLING_NO_SCOPE, /* Nor the underscore that Fortran adds. */
    SPELLING_COUNT
};

char *spell(const char *name, enum spelling spelling);

/* For the outlined body of a directive, the function that holds it in the source; else the name itself. */
char *without_outlining(const char *name);
