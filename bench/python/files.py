"""The cases of src/suites/files.ts, with NumPy for the file and CuPy for the copy."""

import importlib.util
import os
import sys

from serve import require, serve, timed

numpy, cupy = require("numpy"), require("cupy")

folder, size = sys.argv[1], int(sys.argv[2])
data = cupy.arange(size, dtype=numpy.uint32)
output = os.path.join(folder, "cupy.npy")


def loading(read):
    arrays = []

    def work(_):
        arrays.extend(cupy.asarray(each) for each in read())
        cupy.cuda.Device().synchronize()

    def confirm(_):
        is_right = bool(cupy.array_equal(cupy.concatenate(arrays), data))
        arrays.clear()
        return is_right

    return timed(work, confirm)


def read_tensors():
    from safetensors.numpy import load_file

    tensors = load_file(os.path.join(folder, "in.safetensors"))
    return [tensors[f"layer{i}"] for i in range(len(tensors))]


def save(_):
    with open(output, "wb") as file:
        numpy.save(file, data.get())
        file.flush()
        os.fdatasync(file.fileno())


def confirm_saved(_):
    is_whole = numpy.load(output, mmap_mode="r")[-1] == size - 1
    os.remove(output)
    return is_whole


cases = {
    "loadNpy": loading(lambda: [numpy.load(os.path.join(folder, "in.npy"))]),
    "saveNpy": timed(save, confirm_saved),
}
if importlib.util.find_spec("safetensors"):
    cases["loadSafetensors"] = loading(read_tensors)
serve(cases, cupy.__version__)
