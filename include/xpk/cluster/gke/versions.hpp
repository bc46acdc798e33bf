#pragma once

#include "xpk/cluster/gke/cloud.hpp"

/// Which GKE version to ask for. These throw Error if GKE does not offer the user's, and give a
/// placeholder if the versions on offer have not been read.
namespace xpk::cluster {

/// The release channel of a new cluster, in lower case.
std::string channel_of(const Spec& spec);

/// Whether a new cluster's version has to be known before it is made. Otherwise GKE takes the
/// channel's default, which saves a call.
bool picks_its_version(const Spec& spec);

std::string master_version(const Spec& spec, const Cloud& cloud);

/// For a new pool: the user's, else the master's or the newest below it that is still on offer.
std::string node_version(const Spec& spec, const Cloud& cloud);

/// The version that `cluster upgrade` goes to: the newest on offer that is, or starts with, the one
/// `wanted`. Without that, it is the newest patch of the control plane's own minor version.
std::string upgrade_version(const gcloud::Cluster& cluster, const gcloud::ServerConfig& config,
                            const std::string& wanted);

/// Adds a problem unless the text is empty, or a version as --gke-version takes it.
void check_gke_version(Problems& problems, const std::string& text);

}  // namespace xpk::cluster
