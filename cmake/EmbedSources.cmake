# Script: writes OUTPUT, a C++ file that holds the text of every header below ROOT/kernels.
file(GLOB_RECURSE paths RELATIVE ${ROOT} ${ROOT}/kernels/*.h)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${ROOT}/${path} text)
  string(APPEND entries "      {\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"library/source_files.h\"

namespace quantc::library {

SourceFiles kernel_sources() {
  return {
${entries}  };
}

}  // namespace quantc::library
")
