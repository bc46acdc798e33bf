#pragma once

#include <map>
#include <string>

/// The parts of the manual that follow from the commands' declarations.
namespace xpk::manual {

/// Every command and flag, in Markdown.
std::string reference();
/// Pages in roff, by file name: xpk.1, xpk-cluster-create.1 and so on.
std::map<std::string, std::string> man_pages();
/// The JSON Schema of spec files.
std::string spec_schema();

}  // namespace xpk::manual
