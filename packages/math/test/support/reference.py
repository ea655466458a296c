"""Answers one JSON request a line: it makes an array, or runs assertions on some."""

import base64
import json
import sys
import warnings

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.special

warnings.simplefilter("ignore")

EPSILON = {"bfloat16": 2**-7, "float16": 2**-10, "int32": 0}
EPSILON |= {"float32": 2**-23, "complex64": 2**-23, "float64": 2**-52, "complex128": 2**-52}


def decoded(value):
    """An array comes in double precision, so that NumPy's answer is the better one."""
    if not (isinstance(value, dict) and "bytes" in value):
        return complex(value["re"], value["im"]) if isinstance(value, dict) else value
    data, dtype = base64.b64decode(value["bytes"]), value["dtype"]
    if dtype == "bfloat16":
        array = (np.frombuffer(data, "u2").astype("u4") << 16).view("f4")
    else:
        array = np.frombuffer(data, dtype)
    wide = {"f": "f8", "c": "c16"}.get(array.dtype.kind, "i8")
    return array.astype(wide).reshape(value["shape"])


def encoded(array, dtype):
    array = np.asarray(array)
    if dtype == "bfloat16":
        data = (array.astype("f4").view("u4") >> 16).astype("u2")
    else:
        data = array.astype(dtype)
    return {"dtype": dtype, "shape": array.shape, "bytes": base64.b64encode(data.tobytes()).decode()}


def H(a):
    return np.conj(np.swapaxes(a, -1, -2))


def close(actual, expected, tolerance):
    """`tolerance` is absolute, for all elements or for each."""
    expected = np.asarray(expected)
    assert actual.shape == expected.shape, f"the shape is {actual.shape}, not {expected.shape}"
    same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    wrong = ~(same | (np.abs(actual - expected) <= tolerance))
    if wrong.any():
        at = tuple(int(i) for i in np.argwhere(wrong)[0])
        limit = np.broadcast_to(tolerance, wrong.shape)[at]
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} differ. At {at}: {actual[at]}, not {expected[at]} ± {limit}"
        )


def activated(x, activation):
    if activation == "relu":
        return np.maximum(x, 0)
    if activation == "gelu":
        return x * scipy.special.ndtr(x)
    if activation == "gelu-tanh":
        return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    return x


def answer(request):
    dtype, rng = request.get("dtype"), np.random.default_rng(request.get("seed"))

    def random(shape):
        if dtype.startswith("int"):
            return rng.integers(-128, 128, shape)
        real = rng.standard_normal(shape)
        return real + 1j * rng.standard_normal(shape) if dtype.startswith("complex") else real

    names = {name: decoded(value) for name, value in request["names"].items()}
    scope = {**globals(), "rng": rng, "random": random, **names}
    if dtype:
        return encoded(eval(request["code"], scope), dtype)
    exec(request["code"], scope)
    return {}


for line in sys.stdin:
    try:
        reply = answer(json.loads(line))
    except Exception as error:
        trace = error.__traceback__
        while trace.tb_next and trace.tb_frame.f_code.co_filename != "<string>":
            trace = trace.tb_next
        reply = {"error": f"line {trace.tb_lineno}: {error!r}"}
    print(json.dumps(reply), flush=True)
