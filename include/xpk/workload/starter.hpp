#pragma once

#include <string>

#include "xpk/base/text.hpp"

/// The files with which `xpk init` makes a job of a folder.
namespace xpk::workload {

inline constexpr auto starter_spec_name = "xpk.yaml";

struct Starter {
  std::string folder_name;
  Strings files;  ///< The names of those in the folder.
  std::string device;
  std::string command{};  ///< Empty to find one among the files.

  std::string spec() const;
  static std::string dockerignore();
};

}  // namespace xpk::workload
