/* A rank becomes its program, so nothing of `hotbin run` is left to keep the names of its functions. This
 * leaves a process behind that is no child of the program's, and does it when the host's last rank has ended.
 */
#pragma once

void keep_names_after_this_process(const char *folder);
