// Packs a directory as `workload create` does, and does nothing else: pack_benchmark DIR TAR_FILE

#include <cstdio>

#include "xpk/image/build.hpp"
#include "xpk/image/layer.hpp"

int main(int argc, char** argv) try {
  const xpk::Strings arguments(argv + 1, argv + argc);
  xpk::Problems problems;
  const xpk::image::Build build = xpk::image::make_build(problems, {.folder = arguments.at(0)});
  problems.raise(xpk::Fault::usage);
  xpk::image::pack(build.folder, build.rules.value_or(xpk::image::IgnoreRules()), arguments.at(1));
  return 0;
} catch (const std::exception& error) {
  (void)std::fputs(error.what(), stderr);
  return 1;
}
