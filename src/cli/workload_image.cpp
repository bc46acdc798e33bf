#include "workload_image.hpp"

#include <fmt/format.h>

#include "xpk/image/layer.hpp"
#include "xpk/image/private_files.hpp"
#include "xpk/image/reference.hpp"

namespace xpk::cli {

void bind(Flags& flags, image::BuildOptions& options) {
  flags.add("--base-docker-image IMAGE", options.base,
            fmt::format("Add the script directory to this image. Else {}.", image::default_base));
  flags.add("--script-dir DIR", options.folder,
            "What the image gets at /app, less what .dockerignore names. Else this directory.");
  flags.add("--image-repository PATH", options.repository,
            "Where to push the image. Else the setting image-repository or gcr.io/PROJECT.");
}

void pack_scripts(Session& session, const image::Build& build, const Path& tar_file,
                  const std::vector<Path>& linked) {
  const image::AskGit ask_git = [&](const Path& folder) {
    return build.rules ? Strings() : image::ignored_by_git(session.executor(), folder);
  };
  const image::Packed packed = image::pack(build.folder, build.rules.value_or(image::IgnoreRules()),
                                           tar_file, linked, ask_git);
  session.console().say(fmt::format("Packed {} of {}: {:.1f} MB.", count_of(packed.files, "file"),
                                    build.folder.string(),
                                    static_cast<double>(packed.bytes) / 1e6));
  if (!packed.withheld.empty()) {
    session.console().say(fmt::format("Left out {}. A line !PATH in .dockerignore brings one back.",
                                      one_line(some_of(packed.withheld))));
  }
  if (packed.left_out.empty()) return;
  session.console().note("An image holds no sockets, pipes or devices, so it lacks " +
                         some_of(packed.left_out) + ".");
}

ImageBuilder::ImageBuilder(Session& session, image::Build build, const image::BuildOptions& options,
                           const TargetOptions& target)
    : session_(session), build_(std::move(build)), repository_(options.repository) {
  const char* source = "--image-repository";
  if (repository_.empty()) {
    source = "the setting image-repository";
    repository_ = session.config().find("image-repository").value_or("");
  }
  if (!repository_.empty()) {
    image::check_repository(session.problems(), source, repository_);
  } else if (!target.context.empty()) {
    session.problems().add("--context names no project to push the image to",
                           "Pass --image-repository, or an image that is ready as --docker-image.");
  }
}

std::string ImageBuilder::name(const access::Link& link) const {
  return image::runner_image(
      repository_.empty() ? image::default_repository(link.gke.value().project) : repository_,
      session_.environment().get("USER"));
}

std::string ImageBuilder::placeholder(const access::Link& link) const {
  return name(link) + "@sha256:<DIGEST>";
}

plan::Plan ImageBuilder::outline(const access::Link& link) const {
  plan::Plan plan({
      image::look_up_base(build_),
      {.title = fmt::format("Pack {} into {}", build_.folder.string(), layer_.string()),
       .action = plan::Milestone{}},
  });
  plan.then(image::plan_push(build_, base_, layer_, name(link)));
  return plan.then(plan::Plan({image::tag_by_digest(placeholder(link))}));
}

void ImageBuilder::prepare() {
  base_ = image::find_base(session_.executor(), build_);
  layer_ = scratch_.emplace().path() / "layer.tar";
  pack_scripts(session_, build_, layer_);
}

std::string ImageBuilder::push(const access::Link& link) {
  std::string reference =
      image::push(session_.executor(), image::plan_push(build_, base_, layer_, name(link)));
  scratch_.reset();
  return reference;
}

}  // namespace xpk::cli
