#pragma once

#include "xpk/cluster/spec.hpp"
#include "xpk/gcloud/compute.hpp"

/// Virtual nodes, with the labels, taints and resources that GKE gives real ones.
namespace xpk::backend::local {

inline constexpr auto zone = "local";

/// Nothing for a type that neither data/machines.yaml nor its name tells the size of.
std::optional<gcloud::MachineSize> machine_size(const std::string& machine_type);

/// The nodes of one slice.
std::vector<Json> slice_nodes(const cluster::Spec& spec, const std::string& pool);
std::vector<Json> default_nodes(const cluster::Spec& spec);
/// As many as GKE's autoscaler could need: a head for each slice. None unless the spec wants
/// Pathways.
std::vector<Json> pathways_nodes(const cluster::Spec& spec);

/// The pool that a node is in, as a pool of that one node.
gcloud::NodePool pool_of(const Json& object);

}  // namespace xpk::backend::local
