#pragma once

#include "support/support.hpp"
#include "xpk/batch/spec.hpp"

namespace xpk::batch {

/// What comes of a script called job.sh.
struct Reading {
  Problems problems;
  Spec spec;

  explicit Reading(const std::string& text, const TypedOptions& typed = {},
                   const Environment& environment = {}, bool is_lenient = false)
      : spec(make_spec(problems, {.sbatch = typed},
                       Script::parse(problems, "job.sh", text, is_lenient), environment, {})) {
    spec.name = "job";
  }

  std::string errors() const { return join(test::texts_of(problems), "\n"); }
  std::string notes() const { return join(problems.notes(), "\n"); }
};

/// Of a script with one directive, which must be valid.
inline Spec spec_of(const std::string& options) {
  Reading reading("#SBATCH " + options + "\ntrue\n");
  EXPECT_EQ(reading.errors(), "") << options;
  return std::move(reading.spec);
}

inline std::string errors_of(const std::string& options) {
  return Reading("#SBATCH " + options + "\ntrue\n").errors();
}

}  // namespace xpk::batch
