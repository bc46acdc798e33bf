#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "xpk/base/json.hpp"

/// The files of data/, compiled into the binary. Link xpk_data to use them.
namespace xpk::data {

struct File {
  std::string_view name;     ///< Relative to data/.
  std::string_view content;  ///< JSON for a YAML file.
};

/// Every file, sorted by name.
std::span<const File> files();

inline std::string_view text(std::string_view name) {
  const auto found = std::ranges::find(files(), name, &File::name);
  if (found == files().end()) throw std::logic_error("no data file " + std::string(name));
  return found->content;
}

/// A bash script as a file that can be run. Scripts are compiled in without their comments, and so
/// without their first line.
inline std::string program(std::string_view name) {
  return "#!/usr/bin/env bash\n" + std::string(text(name));
}

inline Json json(std::string_view name) { return Json::parse(text(name)); }

}  // namespace xpk::data
