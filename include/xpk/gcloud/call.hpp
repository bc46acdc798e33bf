#pragma once

#include "xpk/base/environment.hpp"
#include "xpk/plan/executor.hpp"

namespace xpk::gcloud {

/// `gcloud COMMAND --project=PROJECT --format=json --quiet FLAGS`, which changes nothing.
plan::Run query(const Strings& command, const std::string& project, const Strings& flags = {});

/// The same for a call that changes something. It is safe to repeat, because Google refuses a
/// second resource of one name. Flags that only the beta track has select that track.
plan::Run change(const Strings& command, const std::string& project, const Strings& flags = {});

/// Overrides those of gcloud's properties that would hide or reshape what xpk reads.
void set_properties(Environment& environment);

/// Whether GKE's message is about a stock-out or a quota.
bool tells_of_no_capacity(const std::string& message);

Json reply_of(const plan::Outcome& outcome);
/// The reply to a listing. Throws Error unless it is a list of things with names.
Json list_of(const plan::Outcome& outcome);

/// What `gcloud config` has for the project and the zone. Either may be empty.
struct Defaults {
  std::string project;
  std::string zone;
};

Defaults read_defaults(plan::Executor& executor);

}  // namespace xpk::gcloud
