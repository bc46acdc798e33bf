#pragma once

#include <string>

#include "xpk/base/json.hpp"
#include "xpk/base/text.hpp"
#include "xpk/image/commit.hpp"

namespace xpk::workload {

inline constexpr auto spec_annotation = "xpk.google.com/spec";

/// What a workload ran. It is kept in annotations of the JobSet, and in the submitter's history.
struct Provenance {
  std::string spec{};  ///< The text of a spec file. It names no cluster, and holds no secret.
  /// What is left out of that because it looks like a secret: flags, and names of variables.
  Strings withheld{};
  std::string image{};  ///< With its digest, if that is known. Empty if no image ran.
  std::string files{};  ///< The name of a local cluster's copy of the script directory.
  image::Commit commit{};

  /// Empty for a JobSet that has none.
  static Provenance of(const Json& jobset);
  /// A spec of more than 64 KiB is left out, since all annotations share 256 KiB.
  void mark(Json& jobset) const;

  static Provenance parse(const Json& fields);
  Json json() const;
  /// Its keys in the JSON that commands print.
  Json report() const;

  /// Whether both ran the very same code.
  bool has_the_code_of(const Provenance& other) const {
    return files == other.files && (!files.empty() || image == other.image);
  }
};

}  // namespace xpk::workload
