#pragma once

#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/kubectl.hpp"

/// A DaemonSet that keeps an image on every accelerator node, so that workloads start sooner.
namespace xpk::cluster {

struct CacheOptions {
  hardware::DeviceOptions device{};
  std::optional<std::string> image{};
  std::string key = "containerimage";
};

struct CacheSpec {
  std::string key;
  std::string image;
  std::string node_label;  ///< Nodes that have it, with any value, get the image.
};

CacheSpec make_cache_spec(Problems& problems, const CacheOptions& options);

/// Reads the DaemonSet of that name, if there is one.
plan::Step get_cache(const CacheSpec& spec, const kube::Context& context);

/// Deletes the `old` one first, so that a tag which has moved is pulled again.
plan::Plan plan_cache(const CacheSpec& spec, const Json& old, const kube::Context& context);

}  // namespace xpk::cluster
