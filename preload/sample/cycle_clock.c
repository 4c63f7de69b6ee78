#include "preload/sample/cycle_clock.h"

struct fast_clock fast_clock;
