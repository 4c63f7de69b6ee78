/* Where the wall time went, whatever the model's metric: each thread's life, summed by category. */
#pragma once

#include "cli/model/account.h"
#include "cli/model/file_process.h"

/* For the model's next thread, once its nodes are placed. */
void categories_add_thread(const struct file_process *file, const struct file_thread *thread,
                           const struct thread_account *account);
