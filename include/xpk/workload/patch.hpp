#pragma once

#include <string>

#include "xpk/base/error.hpp"
#include "xpk/base/json.hpp"

namespace xpk::workload {

/// A user's change to the JobSet: a list is a JSON Patch (RFC 6902), a map a merge patch (RFC
/// 7386).
struct Patch {
  std::string file_name;
  Json document;

  /// Reads YAML or JSON. Throws Error.
  static Patch parse(const std::string& text, std::string file_name);

  /// Throws Error if it does not apply, or changes what the JobSet is or which queue it joins.
  Json apply(Json jobset) const;
};

}  // namespace xpk::workload
