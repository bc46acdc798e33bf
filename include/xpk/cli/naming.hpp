#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/cli/config.hpp"
#include "xpk/cli/options.hpp"

namespace xpk::cli {

/// Finds the project, the zone and the cluster in the flags, else the environment, else the
/// settings, and checks them. An empty value counts as not given.
class Naming {
 public:
  Naming(const CommonOptions& common, const Environment& environment, const Config& config,
         Problems& problems)
      : common_(common), environment_(environment), config_(config), problems_(problems) {}

  /// Empty if it is left to gcloud's configuration.
  std::string project() const;
  /// A zone or a region. Empty if it is left to gcloud's configuration.
  std::string location() const;
  /// All but the place.
  access::Target target(const TargetOptions& options) const;

 private:
  struct Value {
    std::string source;
    std::string text;
  };

  access::Target named_target(const TargetOptions& options) const;
  access::Target kind_target(const TargetOptions& options) const;
  Value first_of(const Value& flag, const std::string& variable, const std::string& key) const;

  const CommonOptions& common_;
  const Environment& environment_;
  const Config& config_;
  Problems& problems_;
};

}  // namespace xpk::cli
