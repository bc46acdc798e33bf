# The man pages, the reference and the schema of spec files, which are written to manual/.
# The default target leaves them out. The target `docs` copies the last two to docs/, where a test
# holds them against the program.

set(manual ${PROJECT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${manual}/man1) # So that it is not root's, if `sudo cmake --install` writes it.

add_executable(xpk_write_manual cmake/write_manual.cpp)
target_link_libraries(xpk_write_manual PRIVATE xpk_manual)

add_custom_command(
  OUTPUT ${manual}/reference.md ${manual}/spec.schema.json
  COMMAND xpk_write_manual ${manual}
  DEPENDS xpk_write_manual
  COMMENT "Writing the manual")
add_custom_target(manual_files DEPENDS ${manual}/reference.md)

add_custom_target(docs COMMAND ${CMAKE_COMMAND} -E copy_if_different ${manual}/reference.md
                               ${manual}/spec.schema.json ${PROJECT_SOURCE_DIR}/docs)
add_dependencies(docs manual_files)
