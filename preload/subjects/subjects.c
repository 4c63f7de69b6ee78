#include "preload/subjects/subjects.h"

#include "preload/core/subject.h"

#define DECLARE(name) extern const struct subject name##_subject;
#define ROW(name) &name##_subject,

SUBJECTS(DECLARE)

const struct subject *const subjects[] = {SUBJECTS(ROW) NULL};
const size_t subject_states_bytes = sizeof(struct subject_states);
