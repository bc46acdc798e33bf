# What `cmake --install` installs, and the target `all_packages`, which packs that three ways.

set(completion ${PROJECT_SOURCE_DIR}/data/completion)
set(share ${CMAKE_INSTALL_DATAROOTDIR})

# The default target leaves the manual out. `all_packages` has built it, and runs inside a build.
install(CODE "if(NOT DEFINED ENV{XPK_HAS_MANUAL})
  execute_process(COMMAND \"${CMAKE_COMMAND}\" --build \"${PROJECT_BINARY_DIR}\" --target manual_files
                  COMMAND_ERROR_IS_FATAL ANY)
endif()")
install(TARGETS xpk)
install(FILES ${completion}/xpk.bash DESTINATION ${share}/bash-completion/completions RENAME xpk)
install(FILES ${completion}/xpk.zsh DESTINATION ${share}/zsh/site-functions RENAME _xpk)
install(FILES ${completion}/xpk.fish DESTINATION ${share}/fish/vendor_completions.d)
install(DIRECTORY ${manual}/man1 TYPE MAN)
install(PROGRAMS xpk.py DESTINATION ${share}/xpk)
install(FILES ${manual}/spec.schema.json DESTINATION ${share}/xpk)
install(FILES ../README.md ../LICENSE NOTICE TYPE DOC)
install(DIRECTORY ../docs ../examples TYPE DOC)

set(packages ${PROJECT_BINARY_DIR}/packages)
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
set(stem xpk-${PROJECT_VERSION}-${system}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR TGZ)
if(NOT APPLE)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_DIRECTORY ${packages})
set(CPACK_PACKAGE_FILE_NAME ${stem})
set(CPACK_PACKAGE_CONTACT "The xpk project")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian_layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It takes the command lines of Google's Python xpk, and calls gcloud and kubectl.")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bubblewrap, google-cloud-cli, google-cloud-cli-gke-gcloud-auth-plugin, kubectl")
include(CPack)

add_custom_target(all_packages
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${packages}
  COMMAND ${CMAKE_COMMAND} -E env XPK_HAS_MANUAL=yes
          ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/make_wheel.py ${packages}/${stem}.tar.gz
          ${PROJECT_DESCRIPTION}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${packages}/_CPack_Packages
  VERBATIM)
add_dependencies(all_packages xpk manual_files)
