#pragma once

#include <optional>

#include "xpk/base/error.hpp"
#include "xpk/base/files.hpp"
#include "xpk/gcloud/tensorboard.hpp"
#include "xpk/hardware/device.hpp"

/// What a cluster can have besides its hardware and its queue. Each has a planner of its name.
namespace xpk::cluster {

struct Checkpointing {
  std::string ramdisk_size{};
  std::string bucket{};  ///< Without "gs://", once checked.
  std::string toleration_key{};
};

/// As typed.
struct FeatureOptions {
  bool pathways = false;
  std::string pathways_machine_type = "n2-standard-64";
  bool ray = false;
  std::string ray_version{};
  bool checkpointing = false;
  Checkpointing checkpoints{};
  bool tensorboard = false;
  gcloud::Tensorboard board{.region = "us-central1", .name = ""};
  bool diagnostics = false;
};

/// What is empty is not wanted. Nothing that a cluster has is ever taken away.
struct Features {
  std::string pathways_machine_type{};
  std::string ray_version{};
  std::optional<Checkpointing> checkpointing{};
  std::optional<gcloud::Tensorboard> tensorboard{};
  bool diagnostics = false;
  Path downloads = "<DOWNLOADS>";  ///< A private folder, for the manifests of the diagnostics.

  /// The GKE add-ons that they need.
  Strings addons() const;
};

Features check_features(Problems& problems, const FeatureOptions& options,
                        const std::string& cluster, const hardware::Device& device);

/// A bucket's name, from a value that may have "gs://" and a last slash.
std::string check_bucket(Problems& problems, std::string_view flag, std::string_view text);

}  // namespace xpk::cluster
