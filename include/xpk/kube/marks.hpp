#pragma once

#include <optional>
#include <string>

#include "xpk/base/json.hpp"
#include "xpk/base/text.hpp"

/// What xpk writes on a job and on its pod templates alike. Kueue copies those into its record of
/// the job, so a list of the records is enough to show it.
namespace xpk::kube {

/// `job` is a JobSet or a Job.
void annotate_with_pods(Json& job, const char* key, const std::string& value);

/// A workload's place in a sweep.
struct Member {
  std::string sweep;
  std::int64_t index = 0;
  std::int64_t size = 1;
  Strings values{};      ///< Each is NAME=VALUE, with secrets masked.
  std::string digest{};  ///< Of the sweep's options.
  std::string run{};     ///< Tells it from an earlier sweep with the same name and options.

  /// Of a JobSet or a pod template.
  static std::optional<Member> of(const Json& object);
  static std::optional<Member> parse(const Json& fields);
  Json json() const;
  void mark(Json& jobset) const;
  /// The values, by name.
  Json variables() const;
};

/// What a job waits for before its gate lets it join its queue.
struct Hold {
  std::string gate;  ///< Its id.
  Strings after{};
  std::int64_t limit = 0;  ///< How many of its sweep may run at once. 0 for all.

  /// Of a JobSet, a Job or a pod template.
  static std::optional<Hold> of(const Json& object);
  void mark(Json& job) const;
  /// Whether there is anything to wait for.
  bool holds() const { return !after.empty() || limit > 0; }
  /// "waits for prepare to succeed".
  std::string text() const;
};

}  // namespace xpk::kube
