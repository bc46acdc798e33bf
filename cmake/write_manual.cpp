// Writes the generated parts of the manual. Usage: xpk_write_manual FOLDER

#include <iostream>
#include <span>

#include "xpk/base/files.hpp"
#include "xpk/manual/manual.hpp"

int main(int argc, char** argv) {
  try {
    const xpk::Path folder = std::span(argv, argc).back();
    std::filesystem::remove_all(folder / "man1");
    std::filesystem::create_directories(folder / "man1");
    for (const auto& [name, page] : xpk::manual::man_pages())
      xpk::write_file(folder / "man1" / name, page);
    xpk::write_file(folder / "spec.schema.json", xpk::manual::spec_schema());
    xpk::write_file(folder / "reference.md", xpk::manual::reference());
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
