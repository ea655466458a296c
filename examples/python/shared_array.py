"""Opens an array that cuda-ts has shared, for any library that reads the CUDA array interface."""

import base64
import contextlib
import ctypes
import fcntl
import os
import types

import numpy

cuda = ctypes.CDLL("libcuda.so.1")


class IpcHandle(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_ubyte * 64)]


def call(name, *arguments):
    if status := getattr(cuda, name)(*arguments):
        raise RuntimeError(f"{name} failed with status {status}")


def enter_device(uuid):
    """Ordinals differ between processes, so the GPU is named by its UUID."""
    count, found, context = ctypes.c_int(), ctypes.create_string_buffer(16), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDeviceGetCount", ctypes.byref(count))
    for device in range(count.value):
        call("cuDeviceGetUuid_v2", found, device)
        if found.raw.hex() == uuid:
            call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
            return call("cuCtxSetCurrent", context)
    raise LookupError("The array is on a GPU that this process does not see")


@contextlib.contextmanager
def lease(origin):
    """The exporter keeps the memory for as long as this lock is held."""
    path = f"/proc/{origin['pid']}/fd/{origin['fd']}"
    if origin["id"] not in os.readlink(path):
        raise LookupError("The array has been closed")
    with open(path, "r+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        if file.read(1) == b"\x01":
            raise LookupError("The array has been closed")
        os.pwrite(file.fileno(), b"\x01", 1)
        yield


def interface_of(shared, address):
    dtype = numpy.dtype(shared["dtype"] or "uint8")
    shape, strides, offset = shared["shape"], shared["byteStrides"], shared["byteOffset"]
    size = ctypes.c_size_t()
    call("cuMemGetAddressRange_v2", None, ctypes.byref(size), address)
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides)]
    first = offset + sum(reach for reach in reaches if reach < 0)
    last = offset + sum(reach for reach in reaches if reach > 0)
    if first < 0 or last + dtype.itemsize > size.value:
        raise ValueError("The descriptor claims more memory than there is")
    return {
        "version": 3,
        "typestr": dtype.str,
        "shape": tuple(shape),
        "strides": tuple(strides),
        "data": (address.value + offset, shared["readonly"]),
    }


@contextlib.contextmanager
def opened(shared):
    """Yields the array, which is valid within the block. Leaving it waits for the GPU."""
    if shared["route"]["by"] != "handle":
        raise ValueError("This reads only the descriptors whose route is a handle")
    handle = IpcHandle.from_buffer_copy(base64.b64decode(shared["route"]["handle"]))
    address = ctypes.c_uint64()
    enter_device(shared["gpu"])
    with lease(shared["origin"]):
        call("cuIpcOpenMemHandle_v2", ctypes.byref(address), handle, 1)
        try:
            yield types.SimpleNamespace(__cuda_array_interface__=interface_of(shared, address))
        finally:
            call("cuCtxSynchronize")
            call("cuIpcCloseMemHandle", address)
