#pragma once

#include <string>

#include "xpk/topology/layout.hpp"

namespace xpk::topology {

struct Screen {
  int columns;
  bool has_colour = false;
};

/// Draws each x-y layer for a terminal, with a task's number for each of its chips. Layers past
/// about a screenful are left out, and a last line says so.
std::string draw(const Layout& layout, const Screen& screen);

}  // namespace xpk::topology
