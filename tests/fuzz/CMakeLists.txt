# scripts/fuzz searches for new findings. The tests replay the seeds, which include the old ones.

if(NOT XPK_SANITIZE MATCHES fuzzer)
  return()
endif()

add_executable(xpk_fuzz targets.cpp)
target_link_libraries(xpk_fuzz PRIVATE xpk_commands)
target_link_options(xpk_fuzz PRIVATE -fsanitize=fuzzer)
add_dependencies(unit_tests xpk_fuzz)

file(GLOB seed_folders CONFIGURE_DEPENDS seeds/*)
foreach(folder IN LISTS seed_folders)
  cmake_path(GET folder FILENAME target)
  add_test(NAME fuzz.${target} COMMAND xpk_fuzz -runs=0 ${folder})
  set_tests_properties(fuzz.${target} PROPERTIES ENVIRONMENT XPK_FUZZ_TARGET=${target})
endforeach()
