#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "xpk/kube/workloads.hpp"

namespace xpk::workload {

struct FilterOptions {
  std::optional<std::string> name{};
  std::optional<std::string> pattern{};
  std::string status = "EVERYTHING";
  bool only_mine = false;
};

/// The values of --filter-by-status.
Strings status_filters();

/// Picks workloads. One must pass every test that is given.
class Filter {
 public:
  /// An empty name or pattern is a problem: it comes from an unset variable, and must not mean all.
  Filter(Problems& problems, const FilterOptions& options);

  std::vector<kube::Workload> apply(std::vector<kube::Workload> workloads) const;
  const std::optional<std::string>& name() const { return name_; }
  bool is_only_a_name() const { return name_ && tests_.size() == 1 && !only_mine_; }
  /// That test is left to the caller, who has to ask the cluster who the user is.
  bool is_only_mine() const { return only_mine_; }
  /// Whether a workload that it has picked could change so that it would not be picked.
  bool may_drop(const kube::Workload& picked) const {
    return has_a_status_ && picked.state != kube::WorkloadState::succeeded;
  }

 private:
  std::optional<std::string> name_;
  bool only_mine_;
  bool has_a_status_;
  std::vector<std::function<bool(const kube::Workload&)>> tests_;
};

}  // namespace xpk::workload
