#pragma once

#include "xpk/kube/kubectl.hpp"

/// The CRDs of JobSet and Kueue in a local cluster.
namespace xpk::backend::local {

/// The CRDs in the .yaml, .yml and .yaml.gz files of a folder and its subfolders. Where those are
/// named by release, as "kueue-v0.17.1" is, the release that xpk installs is taken.
std::vector<Json> check_crds(Problems& problems, const Path& folder);

/// Prints the names of the CRDs that the cluster has.
plan::Step list_crds(const kube::Context& context);

/// Applies `real`, and schema-less CRDs for the kinds that neither it nor the listing has.
plan::Plan plan_kinds(const kube::Context& context, const std::vector<Json>& real,
                      std::string_view listing);

plan::Step await_crds(const kube::Context& context);

}  // namespace xpk::backend::local
