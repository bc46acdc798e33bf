# The library xpk_data: the files of data/, compiled in. See include/xpk/base/data.hpp.

file(GLOB_RECURSE data_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/*.yaml
     ${PROJECT_SOURCE_DIR}/data/*.sh ${PROJECT_SOURCE_DIR}/data/*.py ${PROJECT_SOURCE_DIR}/data/completion/*)

add_executable(xpk_embed_data cmake/embed_data.cpp)
target_link_libraries(xpk_embed_data PRIVATE xpk_base)

set(XPK_EMBED_DATA xpk_embed_data CACHE STRING "That program of a native build, for a cross build")

add_custom_command(
  OUTPUT data_files.cpp
  COMMAND ${XPK_EMBED_DATA} data_files.cpp ${PROJECT_SOURCE_DIR}/data ${data_files}
  DEPENDS ${XPK_EMBED_DATA} ${data_files}
  COMMENT "Embedding data/")

add_library(xpk_data STATIC ${PROJECT_BINARY_DIR}/data_files.cpp)
target_link_libraries(xpk_data PUBLIC xpk_base)
set_target_properties(xpk_data PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
