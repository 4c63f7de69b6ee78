/* Two ranks that use MPI 4's sessions. Rank 0 sleeps for 0.3 s while rank 1 waits, and then sends 40 bytes
 * on a communicator whose ranks are the other way round. The argument says what else is open:
 *   alone    nothing
 *   relay    an earlier session, which ends before the message
 *   again    an earlier session, which has ended before this one begins
 *   inside   MPI_Init, from before the session to after it
 *   outlive  MPI_Init, which is finalised before the message */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static MPI_Session begin_session(void)
{
    MPI_Session session;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    return session;
}

static MPI_Comm reversed_world(MPI_Session session)
{
    MPI_Group world, reversed;
    MPI_Comm communicator;

    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_incl(world, 2, (int[]){1, 0}, &reversed);
    MPI_Comm_create_from_group(reversed, "reversed", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &communicator);
    MPI_Group_free(&reversed);
    MPI_Group_free(&world);
    return communicator;
}

int main(int count, char **words)
{
    const char *way = count > 1 ? words[1] : "alone";
    MPI_Session earlier = MPI_SESSION_NULL;
    int rank, data[10] = {0};

    if (strcmp(way, "inside") == 0 || strcmp(way, "outlive") == 0)
        MPI_Init(NULL, NULL);
    else if (strcmp(way, "alone") != 0)
        earlier = begin_session();
    if (strcmp(way, "again") == 0)
        MPI_Session_finalize(&earlier);
    MPI_Session session = begin_session();
    MPI_Comm reversed = reversed_world(session);
    if (strcmp(way, "relay") == 0)
        MPI_Session_finalize(&earlier);
    if (strcmp(way, "outlive") == 0)
        MPI_Finalize();
    MPI_Comm_rank(reversed, &rank);
    if (rank == 1) {
        usleep(300000);
        MPI_Send(data, 10, MPI_INT, 0, 0, reversed);
    } else {
        MPI_Recv(data, 10, MPI_INT, 1, 0, reversed, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&reversed);
    MPI_Session_finalize(&session);
    return strcmp(way, "inside") == 0 ? MPI_Finalize() : 0;
}
