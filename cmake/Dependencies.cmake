find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PNG REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF REQUIRED)
find_package(tomlplusplus REQUIRED)
# Newer protobufs need their own package file, which lists Abseil; older ones have none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(ZLIB REQUIRED)

function(quantc_import_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(imported::${name} UNKNOWN IMPORTED)
  set_target_properties(imported::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

# Debian's package file for oneDNN demands OpenCL, which only its GPU half uses.
quantc_import_library(dnnl oneapi/dnnl/dnnl.hpp)
quantc_import_library(exif libexif/exif-data.h)
quantc_import_library(webp webp/decode.h)
quantc_import_library(webpdemux webp/demux.h)
quantc_import_library(stb stb/stb_image.h)
quantc_import_library(xxhash xxhash.h)
quantc_import_library(yaml-cpp yaml-cpp/binary.h)
quantc_import_library(zip zip.h)

# ONNX's package file and target names differ from release to release; its libraries do not.
quantc_import_library(onnx_proto onnx/onnx_pb.h)
quantc_import_library(onnx onnx/checker.h)
target_compile_definitions(imported::onnx INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_link_libraries(imported::onnx INTERFACE imported::onnx_proto protobuf::libprotobuf)
