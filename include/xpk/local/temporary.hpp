#pragma once

#include "xpk/local/site.hpp"

namespace xpk::local {

/// The folder of a cluster that lasts as long as this object. If xpk is killed, the cluster's
/// programs die with it, and the next such object removes the folder.
class TemporarySite {
 public:
  /// Where it will be. Nothing is made yet.
  static Site choose(const Environment& environment, const std::string& name);

  explicit TemporarySite(Site site);
  TemporarySite(const TemporarySite&) = delete;
  TemporarySite& operator=(const TemporarySite&) = delete;
  ~TemporarySite();

 private:
  Site site_;
  Descriptor in_use_;
};

}  // namespace xpk::local
