#pragma once

#include <string>

#include "xpk/base/error.hpp"
#include "xpk/base/files.hpp"

namespace xpk::workload {

/// A requirements file of pip as one text, with the files that its -r lines name in their places.
std::string read_requirements(Problems& problems, const Path& file);

}  // namespace xpk::workload
