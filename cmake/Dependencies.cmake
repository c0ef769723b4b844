# All that are missing are named at once.
set(missing "")
macro(quantc_find_package name)
  find_package(${name} QUIET ${ARGN})
  if(NOT ${name}_FOUND)
    list(APPEND missing ${name})
  endif()
endmacro()

macro(quantc_import_library name header)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    list(APPEND missing ${name})
  endif()
  add_library(imported::${name} UNKNOWN IMPORTED)
  set_target_properties(imported::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endmacro()

foreach(name CLI11 fmt JPEG nlohmann_json PNG spdlog Threads TIFF tomlplusplus ZLIB)
  quantc_find_package(${name})
endforeach()
quantc_find_package(Eigen3 NO_MODULE)
quantc_find_package(ICU COMPONENTS uc)
quantc_find_package(OpenMP COMPONENTS CXX)
# Newer protobufs need their own package file, which lists Abseil; older ones have none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  quantc_find_package(Protobuf)
endif()

# Debian's package file for oneDNN demands OpenCL, which only its GPU half uses.
quantc_import_library(dnnl oneapi/dnnl/dnnl.hpp)
quantc_import_library(exif libexif/exif-data.h)
quantc_import_library(md sha2.h)
quantc_import_library(webp webp/decode.h)
quantc_import_library(webpdemux webp/demux.h)
quantc_import_library(stb stb/stb_image.h)
quantc_import_library(xxhash xxhash.h)
quantc_import_library(yaml-cpp yaml-cpp/binary.h)
quantc_import_library(zip zip.h)

# ONNX's package file and target names differ from release to release; its libraries do not.
quantc_import_library(onnx_proto onnx/onnx_pb.h)
quantc_import_library(onnx onnx/checker.h)
if(missing)
  list(JOIN missing ", " missing)
  quantc_fail_without("${missing}")
endif()
target_compile_definitions(imported::onnx INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_link_libraries(imported::onnx INTERFACE imported::onnx_proto protobuf::libprotobuf)
