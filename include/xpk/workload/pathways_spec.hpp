#pragma once

#include <optional>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

namespace xpk::workload {

/// As typed.
struct PathwaysOptions {
  bool is_wanted = false;
  bool headless = false;
  std::string server_image{};
  std::string proxy_image{};
  std::string sidecar_image{};
  std::string scratch_url = "gs://cloud-pathways-staging/tmp";
  std::string server_arguments{};
  std::string proxy_arguments{};
  std::string worker_arguments{};
  std::string elastic_slices = "0";
  std::string max_slice_restarts = "1";
};

struct Pathways {
  bool is_headless = false;  ///< Whether there is no command, and a client connects from outside.
  std::string server_image;
  std::string proxy_image;
  std::string sidecar_image{};
  std::string scratch_url;
  Strings server_arguments{};
  Strings proxy_arguments{};
  Strings worker_arguments{};
  int elastic_slices = 0;   ///< How many slices may be away while the workload goes on.
  int restarts_per_vm = 0;  ///< How often the workers of a slice may fail, for each of its VMs.
};

/// Nothing if Pathways is not wanted. `slices` is the size of the workload.
std::optional<Pathways> check_pathways(Problems& problems, const PathwaysOptions& options,
                                       int slices);

}  // namespace xpk::workload
