/* Stands in for mpi4py, for any Python. Importing it initialises MPI, and its calls let go of the GIL. */
#include <Python.h>
#include <mpi.h>

static PyObject *barrier(PyObject *module, PyObject *nothing)
{
    PyThreadState *state = PyEval_SaveThread();

    (void)module, (void)nothing;
    MPI_Barrier(MPI_COMM_SELF);
    PyEval_RestoreThread(state);
    return PyLong_FromLong(0);
}

static void finalise(void)
{
    if (MPI_Finalize())
        abort();
}

PyMODINIT_FUNC PyInit_MPI(void)
{
    static PyMethodDef methods[] = {{"barrier", barrier, METH_NOARGS}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "MPI", NULL, -1, methods};
    int level;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    Py_AtExit(finalise);
    return PyModule_Create(&definition);
}
