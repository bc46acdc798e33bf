#pragma once

#include <optional>
#include <string>
#include <vector>

#include "xpk/base/error.hpp"
#include "xpk/workload/variables.hpp"

namespace xpk::workload {

/// One workload for each combination of the values of some variables.
struct Sweep {
  struct Axis {
    std::string name;
    Strings values;
  };
  std::vector<Axis> axes;

  /// Reads the NAME=A,B words of --sweep. Nothing if there are none, or after a problem.
  static std::optional<Sweep> parse(Problems& problems, const Strings& words);

  int size() const;
  /// Those of one member. The last variable changes fastest.
  Variables values_of(int index) const;
};

/// "NAME-INDEX".
std::string member_name(const std::string& sweep, std::int64_t index);

/// Whether `name` is one that a member of that sweep could have.
bool names_a_member(std::string_view name, const std::string& sweep);

}  // namespace xpk::workload
