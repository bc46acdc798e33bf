# xpk_layer(NAME USES public-dependencies... [PRIVATE private-dependencies...])
#
# Makes the library xpk_NAME from src/NAME. Its include path holds a link to include/xpk/NAME and
# nothing else, so including a layer that is not a dependency fails to compile.
function(xpk_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PRIVATE")
  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers}/xpk)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/xpk/${name} ${headers}/xpk/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(xpk_${name} STATIC ${sources})
  target_include_directories(xpk_${name} PUBLIC ${headers})
  target_link_libraries(xpk_${name} PUBLIC ${layer_USES} PRIVATE ${layer_PRIVATE})
  xpk_precompile(xpk_${name})
  set_property(GLOBAL APPEND PROPERTY XPK_LAYERS ${name})
endfunction()
