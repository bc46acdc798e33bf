#include <random>

#include <fmt/format.h>

#include "xpk/backend/local/local.hpp"
#include "xpk/backend/local/running.hpp"
#include "xpk/flow/submit.hpp"
#include "xpk/image/root.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::backend::local {
namespace {

/// Tells the node agent what to run the pods of one submission on.
class AgentPayload final : public flow::Payload {
 public:
  AgentPayload(Run& run, const Site& site, flow::PayloadRequest request)
      : run_(run),
        site_(site),
        request_(std::move(request)),
        payload_(request_.uses_image ? agent::Payload{.root = "<FILES>"}
                                     : payload_of_submitter(run.environment())) {
    if (!request_.scripts) return;
    payload_.folder = image::app_folder;
    const std::string earlier = Path(request_.earlier_files).filename();
    std::error_code absent;
    has_earlier_files_ =
        std::filesystem::is_regular_file(site.agent_folder().apps() / earlier, absent);
    if (has_earlier_files_) {
      payload_.archive = earlier;
      keeps_files_ = true;
      return;
    }
    std::random_device entropy;
    payload_.archive = run.produce({}, std::string("<SCRIPTS>"), [&] {
      return fmt::format("{:08x}{:08x}.tar", entropy(), entropy());
    });
  }
  AgentPayload(const AgentPayload&) = delete;
  AgentPayload& operator=(const AgentPayload&) = delete;
  ~AgentPayload() override {
    std::error_code never_made;
    if (!keeps_files_ && request_.scripts) std::filesystem::remove(archive(), never_made);
  }

  void attach_to(Json& object) const override {
    payload_.attach_to(object);
    Problems problems;  // A patch may have added containers.
    check_container_count(problems, queueing::containers_of(queueing::pod_sets_of(object)));
    problems.raise(Fault::usage);
  }

  bool prepare() override {
    if (request_.uses_image)
      run_.perform(image::outline_fetch(request_.image), [&] { fetch_image(); });
    if (has_earlier_files_) {  // With a new time, the agent leaves them alone.
      run_.if_real([&] {
        std::filesystem::last_write_time(archive(), std::filesystem::file_time_type::clock::now());
      });
    } else if (const auto& scripts = request_.scripts) {
      const std::string title =
          fmt::format("Pack {} into {}", scripts->folder.string(), archive().string());
      run_.perform(plan::Plan({{.title = title, .action = plan::Milestone{}}}),
                   [&] { copy_scripts(*scripts); });
    }
    return true;
  }

  void record_in(workload::Provenance& provenance) const override {
    provenance.image = image_;
    provenance.files = payload_.archive;
  }

  void keep_files() override { keeps_files_ = true; }

 private:
  Path archive() const { return site_.agent_folder().apps() / payload_.archive; }

  void fetch_image() {
    if (site_.mode() != Mode::runs_in_sandboxes) {
      throw Error(Fault::failure, "--use-image needs bubblewrap, and this cluster runs without it",
                  "Install bubblewrap and make the cluster again, or leave --use-image out.");
    }
    const image::Root root =
        image::fetch_root(run_.executor(), request_.image,
                          std::filesystem::absolute(run_.environment().cache_folder() / "images"));
    image_ = root.reference;
    payload_.root = root.files;
    payload_.variables = root.variables;
    payload_.variables.emplace("PATH",
                               "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    if (!request_.scripts) payload_.folder = root.folder;
  }

  void copy_scripts(const image::Build& scripts) {
    // An environment runs from where it is, and xpk's own folders may be large and in use.
    const Environment& environment = run_.environment();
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
    flow::pack_scripts(run_, scripts, archive(), linked);
  }

  Run& run_;
  const Site& site_;
  flow::PayloadRequest request_;
  agent::Payload payload_;
  std::string image_;  ///< With its digest, once it has been fetched.
  bool has_earlier_files_ = false;
  bool keeps_files_ = false;
};

}  // namespace

std::unique_ptr<flow::Payload> Local::make_payload(Run& run, const flow::PayloadRequest& request) {
  if (!abilities().runs_pods) return Backend::make_payload(run, request);
  if (request.is_a_gate &&
      !process::find_program("python3", {payload_of_submitter(run.environment()).variables}))
    throw Error(Fault::failure,
                "a job that waits needs python3 on a local cluster, and that is not on PATH",
                "Install Python 3.");
  return std::make_unique<AgentPayload>(run, site_, request);
}

void Local::check_and_adapt(Problems& problems, flow::PayloadRequest& request) const {
  if (!abilities().runs_pods) return Backend::check_and_adapt(problems, request);
  check_container_count(problems, request.containers);
  if (request.uses_image) return;
  // A ready image would bring the user's scripts. Without it they have to come from here.
  if (request.has_scripts_in_image) request.scripts = image::make_build(problems, {});
  if (request.is_image_chosen)
    problems.note(fmt::format(
        "The pods run the programs on your PATH. --use-image runs those of {}.", request.image));
}

void Local::check_and_adapt(Problems& problems, workload::Spec& spec) const {
  spec.checks_image = false;

  spec.experiment.reset();
  if (spec.build && !abilities().runs_pods)
    problems.note("A rehearsal builds and pushes no image. Its pods name the base image.");
  spec.build.reset();
  if (const std::string usual = workload::Options().scheduler; spec.scheduler != usual) {
    problems.note(fmt::format("A local cluster places pods with the default scheduler, not {}.",
                              spec.scheduler));
    spec.scheduler = usual;
  }
  if (!abilities().runs_pods) {
    if (spec.sweep && spec.sweep->size() > 1)
      problems.note("The members of a sweep are alike, so only the first is rehearsed.");
    return spec.keep_to_first_member();
  }
  if (spec.pathways) {
    problems.add("Pathways cannot run on a local cluster",
                 "Its servers need TPUs. A local cluster that is made without --run rehearses it.");
  }
  if (!std::exchange(spec.debug.dump_url, "").empty())
    problems.note(
        "A local cluster copies nothing to the cloud, so it has no use for --debug-dump-gcs.");
  if (std::ranges::any_of(spec.needs.one_offs, [](auto& mount) { return !mount.bucket.empty(); })) {
    problems.note(fmt::format("A bucket is a folder in {}. Nothing comes from Cloud Storage.",
                              (site_.agent_folder().volumes() / "buckets").string()));
  }
}

}  // namespace xpk::backend::local
