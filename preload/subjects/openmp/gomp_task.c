/* Apart from gomp.c, which is built without tail calls: this wrapper must leave no frame behind, since a
 * task may run inside it and create the next. */
#include "preload/interpose/next.h"
#include "preload/subjects/openmp/gomp.h"

EXPORT task_function GOMP_task;

void GOMP_task(long body, long data, long copy, long bytes, long alignment, long may_defer, long flags,
               long dependences, long priority, long event)
{
    struct task_call next = gomp_prepare_task(body, waits_for_dependences(may_defer, flags));

    next.function(next.body, data, copy, bytes, alignment, may_defer, flags, dependences, priority, event);
}
