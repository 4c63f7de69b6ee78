/* The interface of LibSciBench, as hotbin provides it. Link with -llsb. All times are microseconds.
 * Any thread may call these, but no signal handler. */
#ifndef HOTBIN_LIBLSB_H
#define HOTBIN_LIBLSB_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum { LSB_SUM = 0, LSB_COUNT, LSB_MEDIAN, LSB_MAX, LSB_MIN } lsb_op_t;

/* Starts a measurement, which goes to the file lsb.NAME.rRANK. Unless autoprof_ms is 0, an epoch with
 * id 0 and this thread's call stack is recorded that often. */
void LSB_Init(const char *name, int autoprof_ms);
void LSB_Flush(void);
void LSB_Finalize(void);

/* An epoch is the time since the calling thread last restarted it. The three that record it return it. */
void LSB_Res(void);                           /* Restarts. */
double LSB_Rec(unsigned id);                  /* Records and restarts. */
double LSB_Check(unsigned id);                /* Records. */
double LSB_Stop(unsigned id, unsigned reset); /* Records, restarts if asked, and leaves the mark. */
void LSB_Rec_enable(void);
void LSB_Rec_disable(void);

/* Spins, and returns for how long it did. */
double LSB_Wait(double microseconds);

/* Each name is a column. A value holds for the records since the mark, and for later ones. LSB_Rec,
 * LSB_Check and LSB_Next move the mark behind the last record. Strings are copied. */
void LSB_Set_Rparam_int(const char *name, int value);
void LSB_Set_Rparam_long(const char *name, int64_t value);
void LSB_Set_Rparam_double(const char *name, double value);
void LSB_Set_Rparam_string(const char *name, const char *value);
void LSB_Next(void);

/* These add a "# Param:" and an "# Id:" line to the file's header. */
void LSB_Reg_param(const char *format, ...) __attribute__((__format__(__printf__, 1, 2)));
void LSB_Reg_id(const char *format, ...) __attribute__((__format__(__printf__, 1, 2)));

/* Over this process's records with the id. Without any, the sum and count are 0, and the rest NaN. */
void LSB_Fold(unsigned id, lsb_op_t op, double *result);

/* LSB_Sync_init and LSB_Sync_reset are collective, and lay out windows of the given length. LSB_Sync
 * waits for the next one to start and returns 0, or else returns by how much it missed the start. */
#ifdef MPI_VERSION
void LSB_Sync_init(MPI_Comm communicator, double window);
#else
/* mpi.h may yet follow. Its communicator is an int or a pointer, and either is passed as a word. */
void LSB_Sync_init(uintptr_t communicator, double window);
#define LSB_Sync_init(communicator, window) LSB_Sync_init((uintptr_t)(communicator), window)
#endif
void LSB_Sync_reset(double window);
double LSB_Sync(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
