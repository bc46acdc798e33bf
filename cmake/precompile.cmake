# xpk_precompile(TARGET [tests])
#
# With XPK_PRECOMPILE, gives the target the precompiled header of the libraries that nearly every
# file includes. All layers share one, and all tests another, which has GoogleTest too.

function(xpk_precompile target)
  if(XPK_PRECOMPILE)
    set(kind sources ${ARGN})
    list(POP_BACK kind last)
    target_precompile_headers(${target} REUSE_FROM xpk_headers_of_${last})
  endif()
endfunction()

# xpk_precompiled_header(KIND [HEADERS header...] [USES library...])
function(xpk_precompiled_header kind)
  cmake_parse_arguments(PARSE_ARGV 1 more "" "" "HEADERS;USES")
  if(NOT XPK_PRECOMPILE)
    return()
  endif()
  set(target xpk_headers_of_${kind})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/nothing.cpp CONTENT "")
  add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/nothing.cpp)
  target_link_libraries(${target} PRIVATE nlohmann_json::nlohmann_json fmt::fmt-header-only ${more_USES})
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <optional>
                            <ranges> <set> <span> <variant> <fmt/format.h> <nlohmann/json.hpp> ${more_HEADERS})
endfunction()

xpk_precompiled_header(sources)
