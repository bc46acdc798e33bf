#pragma once

#include "xpk/cluster/kubernetes/draft.hpp"

/// Installing JobSet and Kueue, and keeping them up to date and large enough.
namespace xpk::cluster {

/// The objects that `add_controllers` looks at.
std::vector<Json> controller_objects();

/// The spec's folder must hold the pinned releases as NAME-VERSION.yaml, and the GPU installers as
/// NAME.yaml.
void check_manifests_folder(Problems& problems, const Spec& spec);
/// STEM.yaml in that folder if the spec has one, else `url`.
std::string manifest_location(const Spec& spec, const std::string& stem, const std::string& url);

/// Whether Kueue is so old that it has to go, with all its objects, for the pinned one to come.
bool must_reinstall_kueue(const Contents& contents);

/// Never downgrades or shrinks a controller, and leaves alone one that another tool manages.
/// `nodes` is the size that the cluster will have.
plan::StepIds add_controllers(Draft& draft, const Spec& spec, std::int64_t nodes,
                              plan::StepIds after);

/// What every cluster has, whatever its hardware: the priority classes and the Storage CRD.
std::vector<Json> basic_objects();
plan::StepIds add_basics(Draft& draft, plan::StepIds after);

}  // namespace xpk::cluster
