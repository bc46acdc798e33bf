#pragma once

#include "xpk/cli/session.hpp"
#include "xpk/image/build.hpp"
#include "xpk/image/layer.hpp"

namespace xpk::cli {

void bind(Flags& flags, image::BuildOptions& options);

/// Packs the script directory, and tells the user what it holds and lacks. See `image::pack`.
void pack_scripts(Session& session, const image::Build& build, const Path& tar_file,
                  const std::vector<Path>& linked = {});

/// Takes the image of one submission from the script directory to the registry.
class ImageBuilder {
 public:
  /// Adds to the session's problems.
  ImageBuilder(Session& session, image::Build build, const image::BuildOptions& options,
               const TargetOptions& target);

  /// Stands for the image until its digest is known.
  std::string placeholder(const access::Link& link) const;
  /// All the steps, for a dry run or a preview.
  plan::Plan outline(const access::Link& link) const;

  /// Finds the base image and packs the directory. Uploads nothing.
  void prepare();
  /// Gives the reference of the pushed image.
  std::string push(const access::Link& link);

 private:
  std::string name(const access::Link& link) const;

  Session& session_;
  image::Build build_;
  std::string repository_;  ///< Empty for the project's own.
  image::Base base_;
  std::optional<TemporaryFolder> scratch_;
  Path layer_ = "<LAYER>";
};

}  // namespace xpk::cli
