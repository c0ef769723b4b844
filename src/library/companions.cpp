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
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


def _as_input(given: Any, port: dict[str, Any]) -> np.ndarray:
    array, dtype = np.asarray(given), np.dtype(port["dtype"])
    # Turning pixels into floats would skip their normalization without a word.
    if list(array.shape) != port["shape"] or array.dtype.kind != dtype.kind:
        raise ValueError(
            f"the input {{port['name']!r}} takes {{dtype}} {{tuple(port['shape'])}}, "
            f"not {{array.dtype}} {{array.shape}}"
        )
    converted = np.ascontiguousarray(array, dtype)
    if dtype.kind in "iu" and not np.array_equal(converted.ravel(), array.ravel()):
        raise ValueError(f"the input {{port['name']!r}} holds numbers that do not fit {{dtype}}")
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

    def run(self, /, *in_order: Any, **by_name: Any) -> list[np.ndarray]:
        """Returns the outputs, in the model's order."""
        ports = self.description["inputs"]
        names = [port["name"] for port in ports]
        if len(in_order) > len(names) or set(by_name) != set(names[len(in_order) :]):
            raise ValueError(f"the model's inputs are {{names}}")
        given = [*in_order, *(by_name[name] for name in names[len(in_order) :])]
        inputs = [_as_input(array, port) for array, port in zip(given, ports)]
        outputs = [np.empty(port["shape"], port["dtype"]) for port in self.description["outputs"]]
        with self._lock:
            if not self._destroy.alive:
                raise ValueError("the model is closed")
            self._check(self._library.{prefix}_run(self._context, _pointers(inputs), _pointers(outputs)))
        return outputs

    def close(self) -> None:
        with self._lock:
            self._destroy()

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self._library.{prefix}_error(status).decode())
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
      "target_link_libraries({0}::{0} INTERFACE {2}stdc++ m Threads::Threads)\n",
      sources.prefix(), package.empty() ? "" : "find_dependency(" + package + ")\n",
      sources.cmake_libraries());
}

}  // namespace

std::string python_module(const std::string& prefix, const std::string& library) {
  return fmt::format(fmt::runtime(kPythonText), fmt::arg("mark", kScriptMark),
                     fmt::arg("prefix", prefix), fmt::arg("library", python_bytes(library)));
}

SourceFiles companion_files(const LibrarySources& sources, const std::string& library,
                            bool is_shared) {
  using fmt::arg;
  const std::string& prefix = sources.prefix();
  std::string more = is_shared ? "" : static_dependencies(sources);
  // Linking by -l keeps this folder's path out of the program.
  if (library.starts_with("lib") && library.ends_with(".so"))
    more =
        fmt::format("set_target_properties({0}::{0} PROPERTIES IMPORTED_NO_SONAME TRUE)\n", prefix);
  SourceFiles files{
      {prefix + "Config.cmake",
       fmt::format(fmt::runtime(kPackageText), arg("mark", kScriptMark), arg("prefix", prefix),
                   arg("kind", is_shared ? "SHARED" : "STATIC"),
                   arg("library", cmake_quoted(library)), arg("more", more))}};
  if (is_shared) files[prefix + ".py"] = python_module(prefix, library);
  return files;
}

}  // namespace quantc::library
