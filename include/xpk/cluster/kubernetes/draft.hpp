#pragma once

#include "xpk/cluster/kubernetes/contents.hpp"

namespace xpk::cluster {

/// A plan in the making, and the cluster as it will be once the steps so far have run.
///
/// The functions that add to a draft take the steps that theirs must follow, and return those that
/// later ones must follow. With nothing to add they return what they were given.
struct Draft {
  kube::Context context;
  Contents contents;
  plan::Plan plan{};

  /// Applies those of `objects` that are absent or differ. A null field is one to remove.
  plan::StepIds ensure(std::string title, const std::vector<Json>& objects, plan::StepIds after,
                       std::string loss = {});
  /// Applies those that are absent, and leaves the others as their owners have them.
  plan::StepIds supply(std::string title, std::vector<Json> objects, plan::StepIds after);

  /// `wanted`, with a null for each key that only the live object has in the map at `path`.
  Json replacing(Json wanted, const std::string& path) const;
};

}  // namespace xpk::cluster
