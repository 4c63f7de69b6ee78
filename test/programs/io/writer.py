"""Writes and reads an HDF5 file."""
import h5py
import numpy


def save():
    with h5py.File("fields.dat", "w") as file:
        for step in range(20):
            file[f"step{step}"] = numpy.ones(20000)  # the dataset


save()
with h5py.File("fields.dat") as file:
    print(sum(file[name][:].sum() for name in file))
