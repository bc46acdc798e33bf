#pragma once

#include <map>
#include <string>

#include "xpk/base/json.hpp"
#include "xpk/base/text.hpp"

namespace xpk::agent {

/// What pods run on, in place of the image that they name. The submitter leaves it in an
/// annotation of the JobSet, the Job or the pod.
struct Payload {
  std::string root{};     ///< The files of an unpacked image. Empty for this machine's own.
  std::string archive{};  ///< The name of the packed script directory, if there is one.
  std::string folder{};   ///< Where a container starts, unless it says otherwise.
  std::map<std::string, std::string> variables{};  ///< Those of the image, or the submitter's.
  /// The submitter's programs need these folders, even where a mount would hide them.
  Strings program_folders{};

  /// Empty if the object has none.
  static Payload of(const Json& object);
  std::string text() const;
  /// Leaves it in the object, and takes out the sidecars that serve real GPUs' networks. An object
  /// that is for a queue is suspended, as Kueue's webhook would do.
  void attach_to(Json& object) const;
};

}  // namespace xpk::agent
