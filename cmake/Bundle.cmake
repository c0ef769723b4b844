# For tools/package: the program takes along the libraries that it has from QUANTC_BUNDLE_FROM.

# Its own C++ runtime is newer than the system's, which the bundled libraries use; neither may see
# the other's symbols. An RPATH, unlike a RUNPATH, also serves the libraries' own dependencies.
target_link_options(quantc PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--as-needed
                                   LINKER:--disable-new-dtags)
set_target_properties(quantc PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/quantc")
install(DIRECTORY ${QUANTC_BUNDLE_FROM}/licenses TYPE DOC COMPONENT program)

# A wheel can hold no links, so each library gets the name by which it is loaded.
install(CODE "set(bundled_from \"${QUANTC_BUNDLE_FROM}/lib\")" COMPONENT program)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:quantc>" RESOLVED_DEPENDENCIES_VAR found
       DIRECTORIES "${bundled_from}"
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|gcc_s|m|pthread|rt|stdc[+][+])[.]so")
  set(folder "${CMAKE_INSTALL_PREFIX}/lib/quantc")
  file(MAKE_DIRECTORY "${folder}")
  foreach(library IN LISTS found)
    get_filename_component(name "${library}" NAME)
    execute_process(COMMAND strip -o "${folder}/${name}" "${bundled_from}/${name}"
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  # conda-forge's compiler adds its own folder.
  execute_process(COMMAND patchelf --force-rpath --set-rpath "$ORIGIN/../lib/quantc"
                          "${CMAKE_INSTALL_PREFIX}/bin/quantc" COMMAND_ERROR_IS_FATAL ANY)
]] COMPONENT program)
