# What `cmake --install` puts where, and the Debian package that CPack makes of the same files.
include(GNUInstallDirs)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(GUIDES ${CMAKE_BINARY_DIR}/guides)
set(GUIDE_WRITER ${CMAKE_CURRENT_LIST_DIR}/write_guides.py)
add_custom_command(OUTPUT ${GUIDES}/mpig.1.gz ${GUIDES}/mpig ${GUIDES}/_mpig ${GUIDES}/mpig.fish
                   DEPENDS mpig ${GUIDE_WRITER} docs/running.md
                   COMMAND Python3::Interpreter ${GUIDE_WRITER} $<TARGET_FILE:mpig> ${GUIDES}
                   VERBATIM)
add_custom_target(guides ALL DEPENDS ${GUIDES}/mpig.1.gz)

set(DATA ${CMAKE_INSTALL_DATADIR})
install(TARGETS mpig)
install(DIRECTORY stdlib/macros DESTINATION ${DATA}/mpig)
install(FILES src/udf/python/worker/pig_util.py DESTINATION ${DATA}/mpig/python)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES ${GUIDES}/mpig.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${GUIDES}/mpig DESTINATION ${DATA}/bash-completion/completions)
install(FILES ${GUIDES}/mpig.fish DESTINATION ${DATA}/fish/vendor_completions.d)
# Debian's zsh looks in site-functions only under /usr/local.
install(CODE "set(folder site-functions)
              if(CMAKE_INSTALL_PREFIX MATCHES \"/usr$\" AND EXISTS /etc/debian_version)
                set(folder vendor-completions)
              endif()
              file(INSTALL \"${GUIDES}/_mpig\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${DATA}/zsh/\${folder}\")")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The mpig maintainers" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
    "mpig runs scripts that were written for Apache Pig and the mongo-hadoop
connector, from one program, with no JVM and no Hadoop. It reads servers,
their dumps, and files on disk, S3, HTTP and WebHDFS.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What no linker sees.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4 (>= 7.75), python3 (>= 3.8), tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, less")
include(CPack)
