#include "xpk/flow/submit.hpp"

#include <fmt/format.h>

#include "xpk/base/yaml.hpp"
#include "xpk/image/private_files.hpp"
#include "xpk/image/reference.hpp"
#include "xpk/workload/create.hpp"

namespace xpk::flow {
namespace {

/// Takes the image of one submission from the script directory to the registry.
class ImageBuilder {
 public:
  ImageBuilder(Run& run, const image::Build& build, const std::string& repository,
               const access::Link& link)
      : run_(run),
        build_(build),
        name_(image::runner_image(
            repository.empty() ? image::default_repository(link.gke.value().project) : repository,
            run.environment().get("USER"))) {}

  /// Stands for the image until its digest is known.
  std::string placeholder() const { return name_ + "@sha256:<DIGEST>"; }

  /// Finds the base image and packs the directory. Uploads nothing.
  void prepare() {
    run_.observe([&] {
      base_ = image::find_base(run_.executor(), build_);
      layer_ = scratch_.emplace().path() / "layer.tar";
      pack_scripts(run_, build_, layer_);
    });
    run_.outline(plan::Plan(
        {image::look_up_base(build_),
         {.title = fmt::format("Pack {} into {}", build_.folder.string(), layer_.string()),
          .action = plan::Milestone{}}}));
  }

  /// Gives the reference of the pushed image.
  std::string push() {
    const plan::Plan upload = image::plan_push(build_, base_, layer_, name_);
    return run_.produce(plan::Plan(upload).then(plan::Plan({image::tag_by_digest(placeholder())})),
                        placeholder(), [&] { return image::push(run_.executor(), upload); });
  }

 private:
  Run& run_;
  const image::Build& build_;
  std::string name_;
  image::Base base_;
  std::optional<TemporaryFolder> scratch_;
  Path layer_ = "<LAYER>";
};

workload::Submission plan_with(workload::Spec spec, const std::string& image,
                               const Payload& payload, const workload::State& state,
                               const access::Link& link) {
  spec.image = image;
  return workload::plan_create(std::move(spec), state, link,
                               [&](Json& jobset) { payload.attach_to(jobset); });
}

void save_manifest(const Path& file, const Json& jobset) {
  namespace fs = std::filesystem;
  if (file.empty()) return;
  std::error_code absent;  // It has the values of the variables, and an old file keeps its mode.
  if (fs::is_regular_file(file, absent))
    fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  write_file(file, to_yaml(jobset), 0600);
}

}  // namespace

std::optional<Submitted> submit_workload(Run& run, Backend& backend,
                                         const WorkloadRequest& request) {
  const workload::Spec& spec = request.spec;
  const auto [link, state] = backend.observe(
      run, workload::State::assumed(spec, backend.target().cluster),
      [&](const access::Link& trial) { return workload::observe(run.executor(), trial, spec); });
  if (const auto look_up = workload::look_up_image(spec, link)) run.outline(plan::Plan({*look_up}));
  const std::unique_ptr<Payload> payload = backend.make_payload(run, request.payload);
  std::optional<ImageBuilder> builder;
  if (spec.build) builder.emplace(run, *spec.build, request.repository, link);
  std::string image = builder ? builder->placeholder() : spec.image;
  workload::Submission submission = plan_with(spec, image, *payload, state, link);
  run.check(submission.checks);
  if (builder) builder->prepare();
  if (!run.confirm(submission.changes, "Replace it?")) return std::nullopt;

  // The push comes first, since only trying it shows whether the registry allows it.
  if (builder) image = builder->push();
  if (payload->prepare() || builder) submission = plan_with(spec, image, *payload, state, link);
  save_manifest(request.manifest_file, submission.jobset);
  prepare_mounts(run, submission.mounting);
  run.perform(submission.changes, [&] { workload::submit(run.executor(), submission); });
  payload->keep_files();

  Submitted submitted{.subject = {.link = link, .space = spec.queue.space, .name = spec.name},
                      .image = image,
                      .experiment_url = submission.experiment_url};
  if (link.abilities.runs_pods) return submitted;
  submission.jobset["metadata"]["uid"] = "<UID>";
  submitted.rehearsal = run.produce(
      plan_rehearsal(link.context, submission.jobset), Rehearsal(),
      [&] { return rehearse(run.executor(), link.context, spec.queue.space, spec.name); });
  return submitted;
}

void require_a_possible_workload(Run& run, Backend& backend, const WorkloadRequest& request) {
  const access::Link link = backend.assumed_link();
  plan_with(request.spec, request.spec.image, *backend.make_payload(run, request.payload),
            workload::State::assumed(request.spec, link.cluster), link);
}

void pack_scripts(Run& run, const image::Build& build, const Path& tar_file,
                  const std::vector<Path>& linked) {
  const image::AskGit ask_git = [&](const Path& folder) {
    return build.rules ? Strings() : image::ignored_by_git(run.executor(), folder);
  };
  const image::Packed packed = image::pack(build.folder, build.rules.value_or(image::IgnoreRules()),
                                           tar_file, linked, ask_git);
  run.say(fmt::format("Packed {} of {}: {:.1f} MB.", count_of(packed.files, "file"),
                      build.folder.string(), static_cast<double>(packed.bytes) / 1e6));
  if (!packed.withheld.empty()) {
    run.say(fmt::format("Left out {}. A line !PATH in .dockerignore brings one back.",
                        one_line(some_of(packed.withheld))));
  }
  if (packed.left_out.empty()) return;
  run.note("An image holds no sockets, pipes or devices, so it lacks " + some_of(packed.left_out) +
           ".");
}

void prepare_mounts(Run& run, const storage::Mounting& mounting) {
  run.perform(mounting.plan, [&] {
    for (const std::string& note : storage::prepare(run.executor(), mounting)) run.note(note);
  });
}

}  // namespace xpk::flow
