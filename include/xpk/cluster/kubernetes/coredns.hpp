#pragma once

#include "xpk/cluster/kubernetes/draft.hpp"

namespace xpk::cluster {

/// The objects that `add_coredns` looks at.
std::vector<Json> dns_objects();
/// Those of them that a new GKE cluster has.
std::vector<Json> gke_dns_objects();

/// Puts CoreDNS in place of kube-dns, which stops only once CoreDNS answers. A CoreDNS that someone
/// else installed is left alone. Throws Error if kube-dns has settings that cannot be carried over.
plan::StepIds add_coredns(Draft& draft, const Spec& spec, plan::StepIds after);

}  // namespace xpk::cluster
