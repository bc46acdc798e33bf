#pragma once

#include "xpk/commands/results.hpp"
#include "xpk/flow/submit.hpp"

/// What the commands of `workload` share with each other and with `try`.
namespace xpk::commands {

/// What to submit, as `workload create` and `try` are told it.
struct WorkloadOptions {
  workload::Options workload{};
  bool uses_image = false;
  std::string manifest_file{};
  /// For a rerun: what the first run ran. Its code is used again, as far as that can be had.
  std::optional<workload::Provenance> origin{};

  void bind_essentials(Flags& flags, std::string name_help);
  void bind_the_rest(Flags& flags);
  /// Adds to the session's problems.
  flow::WorkloadRequest check(Session& session, const flow::Backend& backend) const;
};

struct Receipt {
  Json document;
  std::string text;

  static Receipt of(const Session& session, const workload::Spec& spec,
                    const flow::Submitted& submitted);
};

/// For a person at a terminal: what to type after a submission. Else empty.
std::string next_commands(const Session& session, const workload::Spec& spec);

struct WaitOptions {
  std::optional<std::string> timeout{};

  void bind(Flags& flags);
  /// Adds to the session's problems.
  std::chrono::seconds check(Session& session) const;
};

}  // namespace xpk::commands
