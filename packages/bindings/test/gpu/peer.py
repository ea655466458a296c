"""Prints, as JSON, what cuda.bindings says of device 0. The arguments name NVML queries."""

import json
import sys

from cuda.bindings import driver, nvml, runtime


def plain(value):
    """Numbers become text, so that 64 bits survive, and structs lose the spelling of their fields."""
    if isinstance(value, bytes):
        return value.split(b"\0")[0].decode("latin-1")
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return str(int(value))
    if hasattr(value, "__len__"):
        return [plain(value[i]) for i in range(len(value))]
    fields = {name: getattr(value, name, None) for name in dir(value) if not name.startswith("_")}
    return {
        name.replace("_", "").lower(): plain(field)
        for name, field in fields.items()
        if isinstance(field, (int, str, bytes, list))
    }


def attributes(names, get):
    answers = {each.name: get(each, 0) for each in names}
    return {name: value for name, (status, value) in answers.items() if int(status) == 0}


driver.cuInit(0)
nvml.init_v2()
device = nvml.device_get_handle_by_index_v2(0)


def ask(query):
    try:
        return plain(getattr(nvml, query)(*([device] if query.startswith("device") else [])))
    except nvml.NvmlError:
        return None


print(
    json.dumps(
        {
            "driver": attributes(driver.CUdevice_attribute, driver.cuDeviceGetAttribute),
            "runtime": attributes(runtime.cudaDeviceAttr, runtime.cudaDeviceGetAttribute),
            "properties": plain(runtime.cudaGetDeviceProperties(0)[1]),
            "nvml": {query: ask(query) for query in sys.argv[1:]},
        }
    )
)
