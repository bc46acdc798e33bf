#pragma once

#include "xpk/cluster/draft.hpp"

/// Installing JobSet and Kueue, and keeping them up to date and large enough.
namespace xpk::cluster {

/// The objects that `add_controllers` looks at.
std::vector<Json> controller_objects();

/// The folder must hold the manifests of the pinned releases, as NAME-VERSION.yaml.
void check_manifests_folder(Problems& problems, const Path& folder);

/// Whether Kueue is so old that it has to go, with all its objects, for the pinned one to come.
bool must_reinstall_kueue(const Inside& inside);

/// Never downgrades or shrinks a controller, and leaves alone one that another tool manages.
/// `nodes` is the size that the cluster will have.
plan::StepIds add_controllers(Draft& draft, const Spec& spec, std::int64_t nodes,
                              plan::StepIds after);

}  // namespace xpk::cluster
