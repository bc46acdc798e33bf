# Third-party libraries. All are header-only or static, so the binary needs none at run time.

find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(fmt 8.1 REQUIRED)
find_package(spdlog 1.9 REQUIRED)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)

# Debian's header-only spdlog target asks for the shared fmt.
set_property(TARGET spdlog::spdlog_header_only PROPERTY INTERFACE_LINK_LIBRARIES
             Threads::Threads fmt::fmt-header-only)

# Debian's CMake package for yaml-cpp describes only the shared library.
find_path(XPK_YAML_CPP_INCLUDE yaml-cpp/yaml.h REQUIRED)
find_library(XPK_YAML_CPP_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
add_library(xpk_yaml_cpp UNKNOWN IMPORTED)
set_target_properties(xpk_yaml_cpp PROPERTIES IMPORTED_LOCATION ${XPK_YAML_CPP_LIBRARY}
                      INTERFACE_INCLUDE_DIRECTORIES ${XPK_YAML_CPP_INCLUDE})

# Writing plain tar files links none of the compression libraries that the rest of it needs.
find_path(XPK_LIBARCHIVE_INCLUDE archive.h REQUIRED)
find_library(XPK_LIBARCHIVE_LIBRARY NAMES libarchive.a archive REQUIRED)
add_library(xpk_libarchive UNKNOWN IMPORTED)
set_target_properties(xpk_libarchive PROPERTIES IMPORTED_LOCATION ${XPK_LIBARCHIVE_LIBRARY}
                      INTERFACE_INCLUDE_DIRECTORIES ${XPK_LIBARCHIVE_INCLUDE})

find_path(XPK_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)
add_library(xpk_protozero INTERFACE IMPORTED)
set_target_properties(xpk_protozero PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${XPK_PROTOZERO_INCLUDE})

# For the hashes in names that Kueue and upstream choose.
find_path(XPK_NETTLE_INCLUDE nettle/sha2.h REQUIRED)
find_library(XPK_NETTLE_LIBRARY NAMES libnettle.a nettle REQUIRED)
add_library(xpk_nettle UNKNOWN IMPORTED)
set_target_properties(xpk_nettle PROPERTIES IMPORTED_LOCATION ${XPK_NETTLE_LIBRARY}
                      INTERFACE_INCLUDE_DIRECTORIES ${XPK_NETTLE_INCLUDE})
