#pragma once

#include "xpk/gcloud/call.hpp"
#include "xpk/gcloud/place.hpp"

/// Calls to Compute Engine.
namespace xpk::gcloud {

/// Answers only if the policy exists.
plan::Step describe_policy(const Place& place, const std::string& name);
plan::Step create_workload_policy(const Place& place, const std::string& name,
                                  const std::string& topology);

}  // namespace xpk::gcloud
