/* A terminal's second screen, redrawn in place. */
#pragma once

#include "common/basics.h"

/* Whether stdout is a terminal that can do this, and we are in its foreground. */
bool display_is_possible(void);

/* Each does nothing if that is already the state. */
void display_open(void);
void display_close(void);

/* Where single keys can be read, or -1. */
int display_keyboard(void);

/* As many of the frame's lines as fit, above a line of status. The frame's text must be safe to print. */
void display_draw(const char *frame, const char *status);
