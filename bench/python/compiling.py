"""The Python peers in src/suites/compiling.ts. None of them learns a kernel's signature."""

import ctypes
import os
import sys
from pathlib import Path

from serve import require, serve, timed

peer, folder, headers, scratch, *libraries = sys.argv[1:]
saxpy, layers, *units = (
    Path(folder, f"{name}.cu").read_text() for name in ("saxpy", "layers", "caller", "callee")
)
instances = ("scale<float>", "scale<__half>")

# Each peer takes a library that is already loaded, so all run the same compiler.
loaded = [ctypes.CDLL(path, ctypes.RTLD_GLOBAL) for path in libraries]


def nvrtc_has_cache():
    """From 12.9 on, NVRTC would answer from the driver's cache."""
    major, minor = ctypes.c_int(), ctypes.c_int()
    ctypes.CDLL(None).nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    return (major.value, minor.value) >= (12, 9)


no_cache = ("--no-cache",) if nvrtc_has_cache() else ()


def has_saxpy(code):
    return b".text.saxpy" in code


def has_scale(code):
    return b".text._Z5scaleI6__half" in code


def building(is_real, build):
    made = []

    def work(calls):
        for _ in range(calls):
            made.append(build())

    def confirm(_):
        count = sum(map(is_real, made))
        made.clear()
        return count

    return timed(work, confirm)


def cuda_bindings():
    version = require("cuda.bindings").__version__
    from cuda.bindings import nvjitlink, nvrtc

    def checked(result):
        if result[0]:
            raise RuntimeError(result[0])
        return result[-1]

    def compile_source(source, flags=(), expressions=(), form="CUBIN"):
        flags = [flag.encode() for flag in ("-arch=sm_90", *no_cache, *flags)]
        program = checked(nvrtc.nvrtcCreateProgram(source.encode(), b"program.cu", 0, [], []))
        for each in expressions:
            checked(nvrtc.nvrtcAddNameExpression(program, each.encode()))
        checked(nvrtc.nvrtcCompileProgram(program, len(flags), flags))
        code = bytes(checked(getattr(nvrtc, f"nvrtcGet{form}Size")(program)))
        checked(getattr(nvrtc, f"nvrtcGet{form}")(program, code))
        for each in expressions:
            checked(nvrtc.nvrtcGetLoweredName(program, each.encode()))
        checked(nvrtc.nvrtcDestroyProgram(program))
        return code

    def link(inputs, kind, flags=()):
        linker = nvjitlink.create(1 + len(flags), ["-arch=sm_90", *flags])
        for unit in inputs:
            nvjitlink.add_data(linker, kind, unit, len(unit), "program.cu")
        nvjitlink.complete(linker)
        code = bytearray(nvjitlink.get_linked_cubin_size(linker))
        nvjitlink.get_linked_cubin(linker, code)
        nvjitlink.destroy(linker)
        return code

    cubins = [compile_source(unit, ["-rdc=true"]) for unit in units]
    ltoirs = [compile_source(unit, ["-rdc=true", "-dlto"], form="LTOIR") for unit in units]
    kinds = nvjitlink.InputType
    return version, {
        "compile": building(has_saxpy, lambda: compile_source(saxpy)),
        "compileLayers": building(
            has_scale, lambda: compile_source(layers, [f"-I{headers}"], instances)
        ),
        "link": building(has_saxpy, lambda: link(cubins, kinds.CUBIN)),
        "linkLto": building(has_saxpy, lambda: link(ltoirs, kinds.LTOIR, ["-lto", "-no-cache"])),
    }


def cuda_core():
    """Ends at the bytes, since its get_kernel would also load them. Options are made once."""
    core = require("cuda.core")
    from cuda.core import utils

    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        # Its ObjectCode asks the driver for its version.
        return core.__version__, {}

    def options(**more):
        return core.ProgramOptions(arch="sm_90", no_cache=bool(no_cache), **more)

    def compiling(source, given, **more):
        return lambda: core.Program(source, "c++", given).compile("cubin", **more).code

    def linking(target, lto):
        given = options(relocatable_device_code=True, link_time_optimization=lto)
        inputs = [core.Program(unit, "c++", given).compile(target) for unit in units]
        settings = core.LinkerOptions(arch="sm_90", link_time_optimization=lto, no_cache=lto)
        return lambda: core.Linker(*inputs, options=settings).link("cubin").code

    builds = {
        "compile": compiling(saxpy, options()),
        "link": linking("cubin", None),
        "linkLto": linking("ltoir", True),
    }
    if hasattr(utils, "InMemoryProgramCache"):
        memory, disk = utils.InMemoryProgramCache(), utils.FileStreamProgramCache(scratch)
        builds["memoryHit"] = compiling(saxpy, options(), cache=memory)
        builds["diskHit"] = compiling(saxpy, options(), cache=disk)
    cases = {name: building(has_saxpy, build) for name, build in builds.items()}
    cases["compileLayers"] = building(
        has_scale, compiling(layers, options(include_path=headers), name_expressions=instances)
    )
    return core.__version__, cases


def cupy():
    os.environ["CUPY_CACHE_DIR"] = scratch
    cp = require("cupy")
    from cupy.cuda import compiler

    try:
        cp.cuda.Device().synchronize()
    except cp.cuda.runtime.CUDARuntimeError:
        # Even its compiler asks for the current device.
        return cp.__version__, {}

    def compiling(source, flags=(), expressions=None):
        return lambda: compiler.compile_using_nvrtc(
            source, no_cache + flags, "90", name_expressions=expressions, cache_in_memory=True
        )[0]

    def from_disk():
        # What RawKernel calls when its memo misses. Only LTO-IR comes back without being loaded.
        return compiler._compile_module_with_cache(saxpy, arch="90", to_ltoir=True)

    # Its memo holds the loaded module, and gives no bytes.
    memo = building(lambda function: function.ptr != 0, lambda: cp.RawKernel(saxpy, "saxpy").kernel)
    disk = building(lambda code: code.startswith(b"\xed\x43\x4e\x7f"), from_disk)
    return cp.__version__, {
        "compile": building(has_saxpy, compiling(saxpy)),
        "compileLayers": building(has_scale, compiling(layers, (f"-I{headers}",), instances)),
        "memoryHit": memo,
        "diskHit": disk,
        "diskBytes": disk,
    }


version, cases = {"cuda.bindings": cuda_bindings, "cuda.core": cuda_core, "CuPy": cupy}[peer]()
serve(cases, version)
