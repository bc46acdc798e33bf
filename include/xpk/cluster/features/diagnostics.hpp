#pragma once

#include "xpk/cluster/gke/cloud.hpp"
#include "xpk/cluster/kubernetes/draft.hpp"

/// Google's managed ML diagnostics.
namespace xpk::cluster {

inline constexpr auto diagnostics_flag = "--enable-managed-mldiagnostics";

/// Whether the spec wants them and a control plane of that version runs them itself.
bool gke_runs_diagnostics(const Spec& spec, std::string_view master_version);

/// The objects that `add_diagnostics` looks at. None unless the spec wants them.
std::vector<Json> diagnostics_objects(const Spec& spec);

plan::Step get_project_policy(const std::string& project);

/// Grants the roles that the nodes' service account lacks and, where GKE is too old to run the
/// diagnostics, installs them.
plan::StepIds add_diagnostics(Draft& draft, const Spec& spec, const Cloud& cloud,
                              const plan::StepIds& after);

}  // namespace xpk::cluster
