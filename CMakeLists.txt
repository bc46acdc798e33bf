cmake_minimum_required(VERSION 3.25)
project(xpk VERSION 2.0.0 LANGUAGES CXX
        DESCRIPTION "Creates TPU, GPU and CPU clusters on GKE and runs training jobs on them")

option(XPK_TESTS "Build the tests" OFF)
option(XPK_WERROR "Treat warnings as errors" OFF)
option(XPK_STATIC "Link the C library in too, so that xpk runs on any Linux" ON)
option(XPK_PRECOMPILE "Precompile the headers of the libraries, for a build without batches" OFF)
option(XPK_COVERAGE "Count the lines that run, with clang. For scripts/coverage" OFF)
set(XPK_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined. They need XPK_STATIC=OFF")

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/libraries.cmake)
include(cmake/precompile.cmake)
include(cmake/layers.cmake)

# A layer can include only the layers that it names, and theirs.
xpk_layer(base USES nlohmann_json::nlohmann_json fmt::fmt-header-only PRIVATE xpk_yaml_cpp xpk_utf8proc)
include(cmake/data.cmake)
xpk_layer(process USES xpk_base)
xpk_layer(hardware USES xpk_base xpk_data)
xpk_layer(plan USES xpk_process PRIVATE spdlog::spdlog_header_only)
xpk_layer(topology USES xpk_hardware PRIVATE xpk_protozero)
xpk_layer(gcloud USES xpk_plan xpk_data)
xpk_layer(kube USES xpk_plan PRIVATE xpk_nettle)
xpk_layer(access USES xpk_gcloud xpk_kube xpk_hardware)
xpk_layer(image USES xpk_gcloud PRIVATE xpk_libarchive)
xpk_layer(storage USES xpk_access)
xpk_layer(queueing USES xpk_access)
xpk_layer(pod USES xpk_storage xpk_queueing)
xpk_layer(cluster USES xpk_pod xpk_image PRIVATE xpk_nettle)
xpk_layer(workload USES xpk_pod xpk_image)
xpk_layer(monitor USES xpk_workload)
xpk_layer(batch USES xpk_monitor)
xpk_layer(agent USES xpk_workload PRIVATE xpk_http_parser xpk_mbedtls)
xpk_layer(flow USES xpk_cluster xpk_batch xpk_agent)
xpk_layer(backend USES xpk_flow PRIVATE ZLIB::ZLIB)
xpk_layer(argv USES xpk_plan PRIVATE CLI11::CLI11)
xpk_layer(commands USES xpk_argv xpk_backend xpk_topology)
xpk_layer(app USES xpk_commands)
xpk_layer(manual USES xpk_commands)

target_compile_definitions(xpk_base PRIVATE XPK_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to compile, so the one file that includes it is built alone.
set_source_files_properties(src/argv/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(xpk src/main.cpp)
target_link_libraries(xpk PRIVATE xpk_app)
# Loading libstdc++ would take longer than most commands do. With -static-pie, g++ 12 takes the
# other two flags as a reason to load the C library after all.
target_link_options(xpk PRIVATE "$<IF:$<BOOL:${XPK_STATIC}>,-static-pie,-static-libstdc++;-static-libgcc>")
include(cmake/manual.cmake)
add_subdirectory(packaging)

if(XPK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
