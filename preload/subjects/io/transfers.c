/* The calls that move data, and the others on sockets. */
#include "preload/subjects/io/transfer.h"
#include "preload/subjects/io/wrapper.h"

#define TRANSFERS(call, direction) TRANSFER_FUNCTION(make_##call, IO_##call, direction, (int)a)
#define WRAP_TRANSFER(name, call, direction) \
    OWN_CALL(name, direction) WORD_WRAPPER(name) TRANSFER_BODY(make_##call, next_##name())
#define READS(name, call) WRAP_TRANSFER(name, call, IO_READS)
#define WRITES(name, call) WRAP_TRANSFER(name, call, IO_WRITES)
#define COPIES(name, call, from, to) WRAP(name, io_copy(host, IO_##call, (int)(from), (int)(to)))
#define RECEIVES(name, result) WRAP(name, io_on_socket(host, IO_recv, IO_READS, result))
#define SENDS(name, result) WRAP(name, io_on_socket(host, IO_send, IO_WRITES, result))
#define MEETS(name, call) WRAP(name, io_on_socket(host, IO_##call, IO_NO_DATA, GIVES_INT))

/* clang-format off */
TRANSFERS(read, IO_READS) TRANSFERS(pread, IO_READS) TRANSFERS(readv, IO_READS) TRANSFERS(preadv, IO_READS)
TRANSFERS(write, IO_WRITES) TRANSFERS(pwrite, IO_WRITES) TRANSFERS(writev, IO_WRITES) TRANSFERS(pwritev, IO_WRITES)

READS(read, read) READS(__read_chk, read) READS(readv, readv)
READS(pread, pread) READS(pread64, pread) READS(__pread_chk, pread) READS(__pread64_chk, pread)
READS(preadv, preadv) READS(preadv64, preadv) READS(preadv2, preadv) READS(preadv64v2, preadv)
WRITES(write, write) WRITES(writev, writev) WRITES(pwrite, pwrite) WRITES(pwrite64, pwrite)
WRITES(pwritev, pwritev) WRITES(pwritev64, pwritev) WRITES(pwritev2, pwritev) WRITES(pwritev64v2, pwritev)
COPIES(sendfile, sendfile, b, a) COPIES(sendfile64, sendfile, b, a)
COPIES(copy_file_range, copy_file_range, a, c) COPIES(splice, splice, a, c)
RECEIVES(recv, GIVES_LONG) RECEIVES(recvfrom, GIVES_LONG) RECEIVES(recvmsg, GIVES_LONG)
RECEIVES(__recv_chk, GIVES_LONG) RECEIVES(__recvfrom_chk, GIVES_LONG) RECEIVES(recvmmsg, GIVES_MESSAGES)
SENDS(send, GIVES_LONG) SENDS(sendto, GIVES_LONG) SENDS(sendmsg, GIVES_LONG) SENDS(sendmmsg, GIVES_MESSAGES)
MEETS(accept, accept) MEETS(accept4, accept) MEETS(connect, connect)
    /* clang-format on */
