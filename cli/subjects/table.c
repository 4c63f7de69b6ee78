/* The command's one list of subjects. */
#include "cli/model/subject.h"

extern const struct subject mpi_subject, openmp_subject, regions_subject, counters_subject, energy_subject;

const struct subject *const subjects[] = {&mpi_subject,      &openmp_subject, &regions_subject,
                                          &counters_subject, &energy_subject, NULL};
