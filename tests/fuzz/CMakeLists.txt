# scripts/fuzz links the targets with libFuzzer. Elsewhere they are only compiled, and so kept true.

add_library(xpk_fuzz_targets OBJECT targets.cpp)
target_link_libraries(xpk_fuzz_targets PUBLIC xpk_cli)
add_dependencies(unit_tests xpk_fuzz_targets)

if(XPK_SANITIZE MATCHES fuzzer)
  add_executable(xpk_fuzz)
  target_link_libraries(xpk_fuzz PRIVATE xpk_fuzz_targets)
  target_link_options(xpk_fuzz PRIVATE -fsanitize=fuzzer)
endif()
