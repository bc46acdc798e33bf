#pragma once

#include "xpk/cluster/gke/cloud.hpp"

/// Which GKE version to ask for. Both throw Error if GKE does not offer the user's, and give a
/// placeholder if the versions on offer have not been read.
namespace xpk::cluster {

/// The release channel of a new cluster, in lower case.
std::string channel_of(const Spec& spec);

std::string master_version(const Spec& spec, const Cloud& cloud);

/// For a new pool: the user's, else the master's or the newest below it that is still on offer.
std::string node_version(const Spec& spec, const Cloud& cloud);

}  // namespace xpk::cluster
