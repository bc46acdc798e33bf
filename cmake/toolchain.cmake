# How the project is compiled and linked.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of a small file's compile time goes into the JSON and fmt headers, so files are batched.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile the files of a folder in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 30 CACHE STRING "Files in a batch")

find_program(XPK_CCACHE ccache)
if(XPK_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${XPK_CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    $<$<BOOL:${XPK_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Once it has inlined std::string and std::optional, g++ 12 reports faults that are not there.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
else()
  # clang 19 finds a deprecated call in libstdc++ 12 itself.
  add_compile_options(-Wno-deprecated-declarations)
endif()

add_compile_options(-ffunction-sections -fdata-sections)

if(XPK_SANITIZE)
  add_compile_options(-fsanitize=${XPK_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${XPK_SANITIZE})
endif()

if(XPK_COVERAGE)
  # The path is compiled in, because the end-to-end tests give xpk an environment of their own.
  add_compile_options(-fprofile-instr-generate=${PROJECT_BINARY_DIR}/counts/%4m.profraw -fcoverage-mapping)
  add_link_options(-fprofile-instr-generate)
endif()
