# One test program for each layer that has a folder here. The files of a folder are compiled as one,
# so the names in their anonymous namespaces must differ.

find_package(GTest 1.11 REQUIRED CONFIG)
include(GoogleTest)

# Optimising the tests would take far longer than running them.
add_compile_options(-O0)

xpk_precompiled_header(tests HEADERS <gmock/gmock.h> <gtest/gtest.h> USES GTest::gmock)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(xpk_test_support STATIC ${support_sources})
target_include_directories(xpk_test_support PUBLIC .)
target_link_libraries(xpk_test_support PUBLIC xpk_plan GTest::gmock_main)

add_custom_target(unit_tests)
get_property(layers GLOBAL PROPERTY XPK_LAYERS)
function(xpk_test name library)
  add_executable(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE ${library} xpk_test_support)
  add_dependencies(unit_tests ${name}_test)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endfunction()

foreach(layer IN LISTS layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    xpk_test(${layer} xpk_${layer} ${sources})
    xpk_precompile(${layer}_test tests)
  endif()
endforeach()

# All of xpk, with the platform that macOS gets.
xpk_test(elsewhere xpk_app elsewhere/elsewhere_test.cpp ../src/process/platform.cpp)
target_compile_definitions(elsewhere_test PRIVATE XPK_AS_ELSEWHERE)

# For scripts/bench-pack. All that it measures is in the layer, which is optimised.
add_executable(pack_benchmark benchmarks/pack.cpp)
target_link_libraries(pack_benchmark PRIVATE xpk_image)

add_subdirectory(fuzz)
