#include "library/companions.h"

#include "support/error.h"

namespace quantc::library {
namespace {

constexpr const char* kPackageText = R"text({mark}.
#
#   find_package({prefix} REQUIRED PATHS this/folder)
#   target_link_libraries(program PRIVATE {prefix}::{prefix})
if(TARGET {prefix}::{prefix})
  return()
endif()
add_library({prefix}::{prefix} {kind} IMPORTED)
set_target_properties({prefix}::{prefix} PROPERTIES
  IMPORTED_LOCATION "${{CMAKE_CURRENT_LIST_DIR}}/{library}"
  INTERFACE_INCLUDE_DIRECTORIES "${{CMAKE_CURRENT_LIST_DIR}}")
{more})text";

constexpr const char* kPythonText = R"text({mark}.
"""Runs the compiled model on NumPy arrays.

    import {prefix}

    with {prefix}.Model() as network:
        [scores] = network.run(image)
"""

from __future__ import annotations

import ctypes
import json
import math
import os
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy as np

LIBRARY = Path(__file__).resolve().parent / os.fsdecode(b"{library}")


class _Options(ctypes.Structure):
    _fields_ = (("size", ctypes.c_uint32), ("threads", ctypes.c_int32), ("device", ctypes.c_int32))


def _pointers(arrays: list[np.ndarray]) -> Any:
    return (ctypes.c_void_p * len(arrays))(*[array.ctypes.data for array in arrays])


class _Port:
    """An input or output, with a buffer for its present shape."""

    def __init__(self, described: dict[str, Any]) -> None:
        self.name, self.dtype = described["name"], np.dtype(described["dtype"])
        self.axes = tuple(name or size for name, size in zip(described["dims"], described["shape"]))
        self.fixed = [(at, size) for at, size in enumerate(self.axes) if isinstance(size, int)]
        self.shape: Any = (ctypes.c_int64 * len(self.axes))(*described["shape"])

    def take(self, given: Any) -> np.ndarray:
        array = np.asarray(given)
        # Turning pixels into floats would skip their normalization without a word.
        fits = array.ndim == len(self.axes) and array.dtype.kind == self.dtype.kind
        for at, size in self.fixed:
            fits = fits and array.shape[at] == size
        if not fits:
            raise ValueError(
                f"the input {{self.name!r}} takes {{self.dtype}} {{self.axes}}, "
                f"not {{array.dtype}} {{array.shape}}"
            )
        converted = np.asarray(array, self.dtype, order="C")
        if converted is not array and self.dtype.kind in "iu" and (converted != array).any():
            raise ValueError(f"the input {{self.name!r}} holds numbers that do not fit {{self.dtype}}")
        return converted


class Model:
    """One context. Threads may share it, and then take turns."""

    def __init__(self, threads: int = 0, device: int = 0, library: str | Path = LIBRARY) -> None:
        self._library = ctypes.CDLL(str(Path(library).resolve()))
        self._library.{prefix}_describe.restype = ctypes.c_char_p
        self._library.{prefix}_error.restype = ctypes.c_char_p
        self.description: dict[str, Any] = json.loads(self._library.{prefix}_describe())
        self._context = ctypes.c_void_p()
        options = _Options(ctypes.sizeof(_Options), threads, device)
        self._check(self._library.{prefix}_create(ctypes.byref(options), ctypes.byref(self._context)))
        self._destroy = weakref.finalize(self, self._library.{prefix}_destroy, self._context)
        self._lock = threading.Lock()
        self._inputs = [_Port(port) for port in self.description["inputs"]]
        self._outputs = [_Port(port) for port in self.description["outputs"]]
        self._bounded = [i for i, port in enumerate(self.description["outputs"]) if "bounded" in port]
        self._names = [port.name for port in self._inputs]
        self._shapes = [tuple(port.shape) for port in self._inputs]
        addresses = [ctypes.addressof(port.shape) for port in self._inputs]
        self._shape_pointers = (ctypes.c_void_p * len(addresses))(*addresses)

    def run(self, /, *in_order: Any, **by_name: Any) -> list[np.ndarray]:
        """Returns the outputs, in the model's order. Open axes may have any size that it takes."""
        named = self._names[len(in_order) :]
        if len(in_order) > len(self._names) or by_name.keys() != set(named):
            raise ValueError(f"the model's inputs are {{self._names}}")
        given = [*in_order, *map(by_name.get, named)]
        inputs = [port.take(array) for port, array in zip(self._inputs, given)]
        with self._lock:
            if not self._destroy.alive:
                raise ValueError("the model is closed")
            self._reshape([array.shape for array in inputs])
            outputs = [np.empty(port.shape[:], port.dtype) for port in self._outputs]
            self._check(self._library.{prefix}_run(self._context, _pointers(inputs), _pointers(outputs)))
            for index in self._bounded:
                outputs[index] = self._found_part(index, outputs[index])
        return outputs

    def close(self) -> None:
        with self._lock:
            self._destroy()

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reshape(self, shapes: list[tuple[int, ...]]) -> None:
        if shapes == self._shapes:
            return
        for port, shape in zip(self._inputs, shapes):
            port.shape[:] = shape
        self._check(self._library.{prefix}_reshape(self._context, self._shape_pointers))
        self._shapes = shapes
        for index, port in enumerate(self._outputs):
            self._library.{prefix}_output_shape(self._context, index, port.shape)

    def _found_part(self, index: int, bounded: np.ndarray) -> np.ndarray:
        shape = (ctypes.c_int64 * bounded.ndim)()
        self._library.{prefix}_output_shape(self._context, index, shape)
        return bounded.ravel()[: math.prod(shape)].reshape(shape[:]).copy()

    def _check(self, status: int) -> None:
        if status != 0:
            is_shape = status == 11 or 100 <= status < 10000
            raise (ValueError if is_shape else RuntimeError)(self._library.{prefix}_error(status).decode())
)text";

std::string cmake_quoted(const std::string& text) {
  std::string quoted;
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '$') quoted += '\\';
    quoted += c;
  }
  return quoted;
}

std::string python_bytes(const std::string& text) {
  std::string quoted;
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    quoted += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return quoted;
}

/// What a static library leaves to the program that links it.
std::string static_dependencies(const LibrarySources& sources) {
  const std::string& package = sources.rules().cmake_package;
  return fmt::format(
      "include(CMakeFindDependencyMacro)\nfind_dependency(Threads)\n{1}"
      "target_link_libraries({0}::{0} INTERFACE {2}m Threads::Threads)\n",
      sources.prefix(), package.empty() ? "" : "find_dependency(" + package + ")\n",
      sources.cmake_libraries());
}

}  // namespace

std::string python_module(const std::string& prefix, const std::string& library) {
  return fmt::format(fmt::runtime(kPythonText), fmt::arg("mark", kScriptMark),
                     fmt::arg("prefix", prefix), fmt::arg("library", python_bytes(library)));
}

SourceFiles companion_files(const LibrarySources& sources, const std::string& library,
                            bool is_shared, const std::string& import_library) {
  using fmt::arg;
  const std::string& prefix = sources.prefix();
  std::string more = is_shared ? "" : static_dependencies(sources);
  // Linking by -l keeps this folder's path out of the program.
  if (library.starts_with("lib") && library.ends_with(".so"))
    more =
        fmt::format("set_target_properties({0}::{0} PROPERTIES IMPORTED_NO_SONAME TRUE)\n", prefix);
  if (!import_library.empty())
    more = fmt::format(
        "set_target_properties({0}::{0} PROPERTIES\n  IMPORTED_IMPLIB "
        "\"${{CMAKE_CURRENT_LIST_DIR}}/{1}\")\n",
        prefix, cmake_quoted(import_library));
  SourceFiles files{
      {prefix + "Config.cmake",
       fmt::format(fmt::runtime(kPackageText), arg("mark", kScriptMark), arg("prefix", prefix),
                   arg("kind", is_shared ? "SHARED" : "STATIC"),
                   arg("library", cmake_quoted(library)), arg("more", more))}};
  if (is_shared) files[prefix + ".py"] = python_module(prefix, library);
  return files;
}

}  // namespace quantc::library
