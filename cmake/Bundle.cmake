# For tools/package: the program takes along the libraries that it has from QUANTC_BUNDLE_FROM.

# Its own C++ runtime is newer than the system's, which the bundled libraries use; neither may see
# the other's symbols.
target_link_options(quantc PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--as-needed
                                   LINKER:-rpath-link,${QUANTC_BUNDLE_FROM}/lib)
install(DIRECTORY ${QUANTC_BUNDLE_FROM}/licenses TYPE DOC COMPONENT program)

# A wheel can hold no links, so each library gets the name by which it is loaded.
install(CODE "set(bundled_from \"${QUANTC_BUNDLE_FROM}/lib\")" COMPONENT program)
install(CODE [[
  set(installed "${CMAKE_INSTALL_PREFIX}/bin/quantc")
  function(set_rpath file folder)
    execute_process(COMMAND patchelf --force-rpath --set-rpath "${folder}" "${file}"
                    COMMAND_ERROR_IS_FATAL ANY)
  endfunction()
  set_rpath("${installed}" "${bundled_from}")
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${installed}" RESOLVED_DEPENDENCIES_VAR found
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|gcc_s|m|pthread|rt|stdc[+][+])[.]so")
  set(folder "${CMAKE_INSTALL_PREFIX}/lib/quantc")
  file(MAKE_DIRECTORY "${folder}")
  foreach(library IN LISTS found)
    get_filename_component(name "${library}" NAME)
    execute_process(COMMAND strip -o "${folder}/${name}" "${bundled_from}/${name}"
                    COMMAND_ERROR_IS_FATAL ANY)
    set_rpath("${folder}/${name}" "$ORIGIN")
  endforeach()
  set_rpath("${installed}" "$ORIGIN/../lib/quantc")
]] COMPONENT program)
