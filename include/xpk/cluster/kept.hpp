#pragma once

#include "xpk/cluster/kubernetes/contents.hpp"

/// A flag that is left out keeps what the cluster has. These complete a spec by that rule.
namespace xpk::cluster {

/// The size, from the pools that have the spec's hardware.
void keep_size(Spec& spec, std::span<const gcloud::NodePool> pools);

/// What only the cluster's records tell: that it is auto-provisioned or scales to zero, and
/// the size of pools that may be empty or are not xpk's. `cluster` may be null.
void keep_recorded(Spec& spec, const Contents& contents, const gcloud::Cluster* cluster);

}  // namespace xpk::cluster
