# `cmake --install`, find_package(quantc), and `cpack` for a .deb. The component `program` is all but
# the C++ API.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/quantc)
set_target_properties(quantc PROPERTIES EXPORT_NAME program)
install(TARGETS quantc EXPORT quantc COMPONENT program)
install(TARGETS quantc_shared EXPORT quantc INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/quantc TYPE INCLUDE)
install(EXPORT quantc NAMESPACE quantc:: FILE quantcConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(quantcConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/quantcConfigVersion.cmake DESTINATION ${package_folder})
install(FILES LICENSE README.md TYPE DOC COMPONENT program)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS COMPONENT program)
if(QUANTC_BUNDLE_FROM)
  include(cmake/Bundle.cmake)
else()
  # Code from these headers is in the program.
  foreach(package libcli11-dev libeigen3-dev libfmt-dev libspdlog-dev libstb-dev libtomlplusplus-dev
                  nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses
            RENAME ${package}.txt OPTIONAL COMPONENT program)
  endforeach()
endif()

# The program writes these itself, from its table of flags.
function(quantc_install_printed file folder)
  set(path ${PROJECT_BINARY_DIR}/printed/${file})
  add_custom_command(TARGET quantc_printed POST_BUILD COMMAND quantc ${ARGN} > ${path} VERBATIM)
  install(FILES ${path} DESTINATION ${folder} COMPONENT program)
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_target(quantc_printed ALL COMMAND ${CMAKE_COMMAND} -E make_directory printed DEPENDS quantc)
  quantc_install_printed(quantc.1 ${CMAKE_INSTALL_MANDIR}/man1 man)
  quantc_install_printed(quantc ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
  quantc_install_printed(_quantc ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions completion zsh)
  quantc_install_printed(quantc.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The quantc project")
set(CPACK_PACKAGE_FILE_NAME quantc-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION
    "Turns an ONNX model and a folder of images into a QDQ model and a native library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:11) | clang (>= 1:14)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++-aarch64-linux-gnu, cmake")
include(CPack)
