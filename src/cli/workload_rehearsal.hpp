#pragma once

#include "xpk/cli/session.hpp"
#include "xpk/local/rehearsal.hpp"
#include "xpk/workload/spec.hpp"

/// `workload create` and `delete` on a local cluster.
namespace xpk::cli {

/// What a dry run shows of the rehearsal.
plan::Plan outline_rehearsal(const kube::Context& context, Json jobset);

/// Rehearses a stored workload and prints the result, as an addition to `receipt` if it is not
/// text.
ExitCode rehearse(Session& session, const access::Link& link, const workload::Spec& spec,
                  Json receipt);

/// Prints a result in that way. `labels` name its slices.
ExitCode report_rehearsal(Session& session, const local::Rehearsal& rehearsal,
                          const Strings& labels, Json receipt);

}  // namespace xpk::cli
