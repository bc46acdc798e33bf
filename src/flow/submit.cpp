#include "xpk/flow/submit.hpp"

#include <random>

#include <fmt/format.h>

#include "xpk/base/yaml.hpp"
#include "xpk/flow/history.hpp"
#include "xpk/image/private_files.hpp"
#include "xpk/image/reference.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/plan/render.hpp"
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

void save_manifest(const Path& file, const workload::Submission& submission) {
  namespace fs = std::filesystem;
  if (file.empty()) return;
  std::error_code absent;  // It has the values of the variables, and an old file keeps its mode.
  if (fs::is_regular_file(file, absent))
    fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  // A JobSet that is held would never start without its gate.
  std::vector<Json> objects = plan::applied_objects(submission.gate_setup);
  append(objects, plan::applied_objects(submission.changes));
  write_file(file, to_yaml_stream(objects), 0600);
}

/// One submission, from the reading of the cluster to the entry in the history.
class Submitter {
 public:
  Submitter(Run& run, Backend& backend, const WorkloadRequest& request)
      : run_(run), backend_(backend), request_(request), spec_(request.spec) {}

  std::optional<Submitted> submit() && {
    observe();
    payload_ = backend_.make_payload(run_, request_.payload);
    std::optional<ImageBuilder> builder;
    if (spec_.build)
      spec_.image = builder.emplace(run_, *spec_.build, request_.repository, link_).placeholder();
    spec_.gate.hold.gate = new_gate_id(run_, spec_.name);

    workload::Submission submission = plan();
    if (submission.jobsets.empty()) return result_of(submission, {});
    run_.check(submission.checks);
    if (builder) builder->prepare();
    if (!run_.confirm(submission.changes,
                      submission.replaced.size() > 1 ? "Replace them?" : "Replace it?"))
      return std::nullopt;
    run_.perform(submission.gate_setup,
                 [&] { workload::set_up_gates(run_.executor(), submission.gate_setup); });
    // The push comes first, since only trying it shows whether the registry allows it.
    if (builder) spec_.image = builder->push();
    if (payload_->prepare() || builder) submission = plan();
    tell_of_other_code(submission);
    save_manifest(request_.manifest_file, submission);
    prepare_mounts(run_, submission.mounting);
    if (spec_.sweep) payload_->keep_files();  // A failure can leave some of the members.
    const WallTime began = wall_time();
    const Uids uids = run_.produce(submission.changes, Uids(),
                                   [&] { return workload::submit(run_.executor(), submission); });
    payload_->keep_files();

    Submitted submitted = result_of(submission, uids);
    if (!request_.code.empty()) add_to_history(submission, submitted, began);
    if (!link_.abilities.runs_pods)
      submitted.rehearsal = rehearse_first(submission.jobsets.front());
    return submitted;
  }

 private:
  using Uids = std::map<std::string, std::string>;

  history::Place place() const { return history::Place::of(link_, spec_.queue.space); }

  void observe() {
    std::tie(link_, state_) =
        backend_.observe(run_, workload::State::assumed(spec_, backend_.target().cluster),
                         [&](const access::Link& trial) {
                           return workload::observe(run_.executor(), trial, spec_, request_.code);
                         });
    if (const auto look_up = workload::look_up_image(spec_, link_))
      run_.outline(plan::Plan({*look_up}));
    add_forgotten_members(run_, place(), state_.gate);
    std::erase_if(state_.gate.named,
                  [&](const auto& named) { return drop_if_gone(named.first, named.second); });

    std::vector<kube::Workload> members;
    for (const workload::Stored& old : state_.existing) {
      if (spec_.sweep && old.summary.member && old.summary.member->sweep == spec_.name)
        members.push_back(old.summary);
    }
    if (members.empty()) return;
    for (const kube::Workload& member : forgotten_members(run_, place(), members))
      state_.existing.push_back(
          {.name = member.name, .uid = member.owner_uid, .summary = member, .is_gone = true});
  }

  /// A rerun does not wait for what its first run waited for, once the cluster has forgotten that.
  bool drop_if_gone(const std::string& name, const std::vector<kube::Workload>& jobs) {
    if (!jobs.empty() || !has(request_.inherited_after, name)) return false;
    run_.note(fmt::format("It does not wait for {}, which has left the cluster.", name));
    std::erase(spec_.gate.hold.after, name);
    return true;
  }

  workload::Submission plan() {
    workload::Provenance& record = spec_.provenance;
    record.image =
        state_.image_digest.empty() ? spec_.image : image::pinned(spec_.image, state_.image_digest);
    if (!link_.abilities.runs_pods) record.image.clear();
    payload_->record_in(record);
    const std::optional<workload::Provenance>& origin = request_.origin;
    record.commit = origin && record.has_the_code_of(*origin) ? origin->commit : state_.commit;
    return workload::plan_create(spec_, state_, link_,
                                 {.jobset = [&](Json& jobset) { payload_->attach_to(jobset); },
                                  .gate = gate_finisher(run_, backend_)});
  }

  void tell_of_other_code(const workload::Submission& submission) {
    const workload::Provenance& record = spec_.provenance;
    if (request_.origin && link_.abilities.runs_pods && !record.has_the_code_of(*request_.origin))
      run_.note(
          "This may not be the code of the first run: that is not at hand, so it is taken as it is "
          "now.");
    if (!submission.kept.empty() && (spec_.build || !record.files.empty()))
      run_.note("The members that are there keep the code that they were submitted with.");
  }

  Submitted result_of(const workload::Submission& submission, Uids uids) const {
    Submitted submitted{.subject = {.link = link_, .space = spec_.queue.space, .name = spec_.name},
                        .image = submission.jobsets.empty() ? "" : spec_.image,
                        .experiment_url = submission.experiment_url};
    for (const Json& jobset : submission.jobsets) {
      const std::string name = kube::name_of(jobset);
      submitted.created.push_back(
          {.name = name, .owner_uid = uids[name], .member = kube::Member::of(jobset)});
      if (kube::label_of(jobset, kube::label::queue) == kube::held_queue)
        submitted.hold = kube::Hold::of(jobset);
    }
    for (const workload::Stored& member : submission.kept) submitted.kept.push_back(member.name);
    return submitted;
  }

  void add_to_history(const workload::Submission& submission, const Submitted& submitted,
                      WallTime began) {
    note_removal(run_, link_, spec_.queue.space, submission.replaced);
    history::Entry entry{.name = spec_.name,
                         .submitted = format_time(began),
                         .place = place(),
                         .hardware = spec_.device.amount(spec_.vms()),
                         .provenance = spec_.provenance};
    entry.place.team = backend_.target().team;
    if (const auto& named = backend_.target().place) entry.place.zone = named->zone;
    for (const kube::Workload& job : submitted.created) {
      entry.jobs.push_back({.name = job.name, .uid = job.owner_uid, .member = job.member});
      if (!link_.abilities.runs_pods)
        entry.jobs.back().learn({.name = job.name, .state = kube::WorkloadState::rehearsed});
    }
    // A submission that failed half-way has left no entry.
    for (const workload::Stored& kept : submission.kept) {
      const std::optional<history::Entry> known = last_run(run_, kept.name, entry.place);
      if (!known || known->find(kept.name) == nullptr || known->find(kept.name)->uid != kept.uid)
        entry.jobs.push_back({.name = kept.name, .uid = kept.uid, .member = kept.summary.member});
    }
    remember(run_, entry);
  }

  Rehearsal rehearse_first(Json jobset) {
    jobset["metadata"]["uid"] = "<UID>";
    return run_.produce(plan_rehearsal(link_.context, jobset), Rehearsal(), [&] {
      return rehearse(run_.executor(), link_.context, spec_.queue.space, kube::name_of(jobset));
    });
  }

  Run& run_;
  Backend& backend_;
  const WorkloadRequest& request_;
  workload::Spec spec_;  ///< With what is learnt on the way, such as the digest of its image.
  access::Link link_{};
  workload::State state_{};
  std::unique_ptr<Payload> payload_;
};

}  // namespace

std::optional<Submitted> submit_workload(Run& run, Backend& backend,
                                         const WorkloadRequest& request) {
  return Submitter(run, backend, request).submit();
}

void require_a_possible_workload(Run& run, Backend& backend, const WorkloadRequest& request) {
  const access::Link link = backend.assumed_link();
  const std::unique_ptr<Payload> payload = backend.make_payload(run, request.payload);
  workload::plan_create(request.spec, workload::State::assumed(request.spec, link.cluster), link,
                        {.jobset = [&](Json& jobset) { payload->attach_to(jobset); }});
}

std::string new_gate_id(Run& run, const std::string& name) {
  return run.produce({}, kube::sha1_of(name).substr(0, 6),
                     [] { return fmt::format("{:06x}", std::random_device()() >> 8U); });
}

std::function<void(Json&)> gate_finisher(Run& run, Backend& backend) {
  return [&run, &backend](Json& job) {
    backend.make_payload(run, {.image = "", .is_a_gate = true})->attach_to(job);
  };
}

void pack_scripts(Run& run, const image::Build& build, const Path& tar_file,
                  const std::vector<Path>& linked) {
  const image::AskGit ask_git = [&](const Path& folder) {
    return build.rules && !build.rules->follows_git()
               ? Strings()
               : image::ignored_by_git(run.executor(), folder);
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
