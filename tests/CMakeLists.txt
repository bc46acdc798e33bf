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
foreach(layer IN LISTS layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_link_libraries(${layer}_test PRIVATE xpk_${layer} xpk_test_support)
    xpk_precompile(${layer}_test tests)
    add_dependencies(unit_tests ${layer}_test)
    gtest_discover_tests(${layer}_test TEST_PREFIX ${layer}. DISCOVERY_MODE PRE_TEST
                         PROPERTIES TIMEOUT 120)
  endif()
endforeach()

# For scripts/bench-pack. All that it measures is in the layer, which is optimised.
add_executable(pack_benchmark benchmarks/pack.cpp)
target_link_libraries(pack_benchmark PRIVATE xpk_image)

add_subdirectory(fuzz)
