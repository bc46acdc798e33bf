#pragma once

#include "xpk/base/files.hpp"
#include "xpk/base/text.hpp"

/// The tar files in which `workload cp` carries files to and from a worker.
namespace xpk::image {

/// Writes a file, or a folder with all that is in it, under `name`. Throws Error.
void pack_as_it_is(const Path& source, const std::string& name, const Path& tar_file);

/// A tar file that a worker has sent, and that is not trusted. It holds the content of a folder,
/// or else one file, whose name there counts for nothing.
class Delivery {
 public:
  /// Reads all of it and writes nothing. Throws Error if it is damaged, or if any of it would land
  /// outside `folder`/`name`, which is what it is to be called here. `name` may be empty.
  Delivery(Path tar_file, const Path& folder, const std::string& name);

  void unpack() const;

  const Path& target() const { return target_; }

  /// Devices, pipes, and links that may lead out of the folder.
  const Strings& left_out() const { return left_out_; }

 private:
  Path tar_file_;
  Path target_;

  Strings left_out_;
};

}  // namespace xpk::image
