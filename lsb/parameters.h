/* The parameters and their values. A record names a setting, which is one value for each parameter.
 * A thread's setting is open until its mark moves: a new value then changes it in place, and so
 * reaches the records since the mark. All of this needs the session's lock. */
#pragma once

#include "common/basics.h"

/* The calling thread's setting for a new record. Fails if memory has run out. */
bool parameters_for_record(bool moves_mark, uint32_t *setting);
void parameters_move_mark(void);

size_t parameter_count(void);
const char *parameter_name(size_t parameter);

/* It lasts until the next call for the same parameter. */
const char *parameter_cell(uint32_t setting, size_t parameter);
bool setting_is_open(uint32_t setting);

/* Whether any record's values have changed since the last call. */
bool parameters_were_revised(void);

void parameters_reset_thread(void);
void parameters_end(void);
