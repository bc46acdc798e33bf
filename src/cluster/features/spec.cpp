#include "xpk/cluster/features/spec.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/quantity.hpp"
#include "xpk/cluster/spec.hpp"
#include "xpk/gcloud/buckets.hpp"
#include "xpk/image/reference.hpp"

namespace xpk::cluster {
namespace {

void require_tpus(Problems& problems, std::string_view feature, const hardware::Device& device) {
  if (device.kind == hardware::Kind::tpu) return;
  problems.add(fmt::format("{} does not run on {}", feature, device.name),
               "Name a TPU type, or make a cluster without it.");
}

std::string check_pathways_machine(Problems& problems, const FeatureOptions& options,
                                   const hardware::Device& device) {
  const std::string& type = options.pathways_machine_type;
  if (!options.pathways) {
    if (type != FeatureOptions().pathways_machine_type) {
      problems.note("--pathways-gce-machine-type has no effect without --enable-pathways.");
    }
    return "";
  }
  require_tpus(problems, "Pathways", device);
  if (!is_dns_label(type)) {
    problems.add(fmt::format("--pathways-gce-machine-type cannot be '{}'", type),
                 "Give a machine type, such as n2-standard-64.");
  }
  return type;
}

std::string check_ray_version(Problems& problems, const FeatureOptions& options,
                              const hardware::Device& device) {
  if (!options.ray) return "";
  require_tpus(problems, "Ray", device);
  if (options.ray_version.empty()) {
    problems.add("--ray-version is required", "Pass a tag of rayproject/ray, such as 2.46.0.");
  } else {
    image::check_image(problems, "--ray-version", "rayproject/ray:" + options.ray_version);
  }
  return options.ray_version;
}

std::optional<Checkpointing> check_checkpointing(Problems& problems, const FeatureOptions& options,
                                                 const hardware::Device& device) {
  Checkpointing result = options.checkpoints;
  if (!options.checkpointing) {
    if (!(result.ramdisk_size + result.bucket + result.toleration_key).empty()) {
      problems.note("The --mtc flags have no effect without --enable-mtc.");
    }
    return std::nullopt;
  }
  if (parse_quantity(result.ramdisk_size).value_or(0) < mebibyte) {
    problems.add(result.ramdisk_size.empty()
                     ? "--enable-mtc needs --mtc-ramdisk-size"
                     : fmt::format("--mtc-ramdisk-size cannot be '{}'", result.ramdisk_size),
                 "Give the memory that each node keeps for checkpoints, such as 32Gi.");
  }
  if (result.bucket.empty()) {
    problems.add("--enable-mtc needs --mtc-gcs-bucket", "Name the bucket for the backups.");
  } else {
    result.bucket = check_bucket(problems, "--mtc-gcs-bucket", result.bucket);
  }
  if (result.toleration_key.empty()) {
    result.toleration_key =
        device.kind == hardware::Kind::gpu ? device.resource() : "google.com/tpu";
  } else if (std::ranges::count(result.toleration_key, '/') > 1 ||
             !is_dns_name(
                 replace_all(replace_all(lower(result.toleration_key), "/", "."), "_", "-"))) {
    problems.add(fmt::format("--mtc-toleration-key cannot be '{}'", result.toleration_key),
                 "Give the key of the nodes' taint, such as google.com/tpu.");
  }
  return result;
}

std::optional<gcloud::Tensorboard> check_tensorboard(Problems& problems,
                                                     const FeatureOptions& options,
                                                     const std::string& cluster) {
  gcloud::Tensorboard board = options.board;
  const std::string usual_region = FeatureOptions().board.region;
  if (board.region.empty()) board.region = usual_region;
  if (!options.tensorboard) {
    if (!board.name.empty() || board.region != usual_region) {
      problems.note("The --tensorboard flags have no effect without --create-vertex-tensorboard.");
    }
    return std::nullopt;
  }
  if (board.name.empty()) board.name = cluster + "-tb-instance";
  if (!is_text(board.name) || board.name != one_line(trim(board.name))) {
    problems.add("--tensorboard-name must be one line of text, with no space around it");
  }
  if (!gcloud::is_region(board.region)) {
    problems.add(fmt::format("--tensorboard-region cannot be '{}'", board.region),
                 "Give a region, such as us-central1.");
  }
  return board;
}

}  // namespace

Strings Features::addons() const {
  Strings addons;
  if (!ray_version.empty()) addons.emplace_back("RayOperator");
  if (checkpointing) append(addons, {fuse_addon, "HighScaleCheckpointing"});
  return addons;
}

Features check_features(Problems& problems, const FeatureOptions& options,
                        const std::string& cluster, const hardware::Device& device) {
  return {.pathways_machine_type = check_pathways_machine(problems, options, device),
          .ray_version = check_ray_version(problems, options, device),
          .checkpointing = check_checkpointing(problems, options, device),
          .tensorboard = check_tensorboard(problems, options, cluster),
          .diagnostics = options.diagnostics};
}

std::string check_bucket(Problems& problems, std::string_view flag, std::string_view text) {
  std::string_view name = trim(text);
  if (name.starts_with("gs://")) name.remove_prefix(5);
  if (name.ends_with('/')) name.remove_suffix(1);
  if (!gcloud::is_bucket_name(name)) {
    problems.add(fmt::format("{} cannot be '{}'", flag, text),
                 "Name a bucket, with no path in it.");
  }
  return std::string(name);
}

}  // namespace xpk::cluster
