# Third-party libraries. On Linux all are header-only or static, so the binary needs none at run time.

find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(fmt 8.1 REQUIRED)
find_package(spdlog 1.9 REQUIRED)
find_package(ZLIB REQUIRED)

# Debian's header-only spdlog target asks for the shared fmt.
set_property(TARGET spdlog::spdlog_header_only PROPERTY INTERFACE_LINK_LIBRARIES
             Threads::Threads fmt::fmt-header-only)

# xpk_library(NAME HEADER ARCHIVE...)
#
# Makes the target xpk_NAME of libraries, each of which may need those after it.
function(xpk_library name header)
  find_path(XPK_${name}_INCLUDE ${header} REQUIRED)
  add_library(xpk_${name} INTERFACE IMPORTED)
  target_include_directories(xpk_${name} INTERFACE ${XPK_${name}_INCLUDE})
  foreach(archive IN LISTS ARGN)
    find_library(XPK_${archive}_LIBRARY NAMES lib${archive}${xpk_library_suffix} ${archive} REQUIRED)
    target_link_libraries(xpk_${name} INTERFACE ${XPK_${archive}_LIBRARY})
  endforeach()
endfunction()

# Debian's CMake package for yaml-cpp describes only the shared library.
xpk_library(yaml_cpp yaml-cpp/yaml.h yaml-cpp)
xpk_library(utf8proc utf8proc.h utf8proc)
xpk_library(curses curses.h ${xpk_curses_libraries})
xpk_library(libarchive archive.h ${xpk_archive_libraries})
# For kubectl's proxy and the node agent. Debian has cpp-httplib only as a shared library.
xpk_library(http_parser ${xpk_http_library}.h ${xpk_http_library})
# For the node agent's TLS, and the hashes in names that Kueue, JobSet and upstream choose.
xpk_library(mbedtls mbedtls/ssl.h mbedtls mbedx509 mbedcrypto)

find_path(XPK_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)
add_library(xpk_protozero INTERFACE IMPORTED)
set_target_properties(xpk_protozero PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${XPK_PROTOZERO_INCLUDE})
