#include "local_payload.hpp"

#include <random>

#include <fmt/format.h>

#include "workload_image.hpp"
#include "xpk/image/layer.hpp"
#include "xpk/image/root.hpp"
#include "xpk/local/running.hpp"

namespace xpk::cli {

void bind_use_image(Flags& flags, bool& uses_image) {
  flags.add("--use-image", uses_image,
            "On a local cluster, run the image's own programs, and not those on your PATH.");
}

std::unique_ptr<PayloadBuilder> PayloadBuilder::make(Session& session, const access::Target& target,
                                                     Request request) {
  Problems& problems = session.problems();
  if (target.agent_folder.empty()) {
    if (request.uses_image)
      problems.note("--use-image has an effect only on a local cluster that is made with --run.");
    return nullptr;
  }
  if (request.is_image_chosen && !request.uses_image) {
    problems.note(fmt::format(
        "The pods run the programs on your PATH. --use-image runs those of {}.", request.image));
  }
  return std::make_unique<PayloadBuilder>(
      session, local::Site{.name = target.cluster, .folder = target.agent_folder},
      std::move(request));
}

PayloadBuilder::PayloadBuilder(Session& session, local::Site site, Request request)
    : session_(session), site_(std::move(site)), request_(std::move(request)) {
  if (!request_.uses_image) payload_ = local::payload_of_submitter(session.environment());
  if (request_.uses_image) payload_.root = "<FILES>";
  if (!request_.scripts) return;
  payload_.folder = image::app_folder;
  std::random_device entropy;
  payload_.archive =
      session.only_shows() ? "<SCRIPTS>" : fmt::format("{:08x}{:08x}.tar", entropy(), entropy());
}

PayloadBuilder::~PayloadBuilder() {
  std::error_code never_made;
  if (!is_handed_over_ && request_.scripts) std::filesystem::remove(archive(), never_made);
}

plan::Plan PayloadBuilder::outline() const {
  plan::Plan plan = request_.uses_image ? image::outline_fetch(request_.image) : plan::Plan();
  if (!request_.scripts) return plan;
  return plan.then(
      plan::Plan({{.title = fmt::format("Pack {} into {}", request_.scripts->folder.string(),
                                        archive().string()),
                   .action = plan::Milestone{}}}));
}

void PayloadBuilder::prepare() {
  if (request_.uses_image) {
    if (site_.mode() != local::Mode::runs_in_sandboxes) {
      throw Error(Fault::failure, "--use-image needs bubblewrap, and this cluster runs without it",
                  "Install bubblewrap and make the cluster again, or leave --use-image out.");
    }
    const image::Root root = image::fetch_root(
        session_.executor(), request_.image,
        std::filesystem::absolute(session_.environment().cache_folder() / "images"));
    payload_.root = root.files;
    payload_.variables = root.variables;
    payload_.variables.emplace("PATH",
                               "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    if (!request_.scripts) payload_.folder = root.folder;
  }
  if (request_.scripts) copy_scripts(*request_.scripts);
}

void PayloadBuilder::copy_scripts(const image::Build& scripts) {
  // An environment runs from where it is, and xpk's own folders may be large and in use.
  const Environment& environment = session_.environment();
  std::vector<Path> linked = {environment.state_folder(), environment.cache_folder()};
  for (const Path folder : payload_.program_folders) {
    std::error_code error;
    if (std::filesystem::exists(folder / "pyvenv.cfg", error) ||
        std::filesystem::exists(folder / "conda-meta", error)) {
      linked.push_back(folder);
    }
  }
  for (Path& folder : linked) folder = std::filesystem::weakly_canonical(folder);
  make_private_folder(archive().parent_path());
  pack_scripts(session_, scripts, archive(), linked);
}

}  // namespace xpk::cli
