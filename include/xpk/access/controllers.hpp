#pragma once

#include <string>

#include "xpk/kube/kubectl.hpp"

namespace xpk::access {

inline const kube::Deployment jobset_controller = {"jobset-system", "jobset-controller-manager"};
inline const kube::Deployment kueue_controller = {"kueue-system", "kueue-controller-manager"};

/// Reads the Deployments that carry the name of JobSet or Kueue as a label. A Helm release has
/// those, under a name and in a namespace of its own.
plan::Step get_controllers_by_label(const kube::Context& context);
/// The `stock` Deployment among `objects`, else one so labelled, else null.
const Json& find_controller(std::span<const Json> objects, const kube::Deployment& stock);

/// The tag of a Deployment's first image. Empty if it has none, or is pinned by digest.
std::string installed_version(const Json& deployment);

/// Asks which versions of Kueue's API the cluster serves.
plan::Step get_kueue_api(const kube::Context& context);

/// The API versions to use with one Kueue, such as "kueue.x-k8s.io/v1beta2".
struct KueueApi {
  std::string version{};           ///< Empty if the cluster has no Kueue.
  std::string topology_version{};  ///< Before 0.14, Topology had a version of its own.

  static KueueApi parse(const plan::Outcome& reply);
  /// That of the release which xpk installs.
  static KueueApi newest();
};

}  // namespace xpk::access
