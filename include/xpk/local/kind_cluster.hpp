#pragma once

/// Clusters that kind runs in containers on this machine. Unlike a rehearsal, they run pods.
namespace xpk::local {

/// kind names a cluster's context by this and the cluster's name.
inline constexpr auto kind_prefix = "kind-";
inline constexpr auto default_kind_cluster = "kind";

}  // namespace xpk::local
