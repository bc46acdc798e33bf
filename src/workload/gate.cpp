#include "xpk/workload/gate.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/data.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/views.hpp"
#include "xpk/queueing/queues.hpp"
#include "xpk/workload/jobsets.hpp"

namespace xpk::workload {
namespace {

/// Their list has to fit in an annotation.
constexpr std::size_t most_awaited = 2000;

void take_job(std::vector<kube::Workload>& jobs, const Json& object) {
  if (!kube::is_being_deleted(object)) jobs.push_back(kube::JobSet::parse(object).summary);
}

/// Those that have yet to succeed: the kind and the name of each, by its uid.
Json awaited_jobs(Problems& problems, const GateState& state, const std::string& cluster) {
  Json awaited = Json::object();
  for (const auto& [name, jobs] : state.named) {
    if (jobs.empty()) {
      problems.add(fmt::format("cluster {} has no workload, sweep or batch job {} to wait for",
                               cluster, name),
                   "Submit that first. `xpk workload list` shows what there is.");
    } else if (const kube::Workload& first = jobs.front();
               first.name != name && std::ssize(jobs) < first.member->size) {
      problems.add(fmt::format("only {} of the {} members of sweep {} are known", jobs.size(),
                               first.member->size, name),
                   "The others have left the cluster, or were never submitted. Name the members to "
                   "wait for.");
    }
    for (const kube::Workload& job : jobs) {
      if (job.state == kube::WorkloadState::failed) {
        problems.add(fmt::format("{} has failed, so what waits for it could never start", job.name),
                     one_line(job.message));
      } else if (job.state != kube::WorkloadState::succeeded) {
        awaited[job.owner_uid] = Json::array({job.owner_kind, job.name});
      }
    }
  }
  if (awaited.size() > most_awaited)
    problems.add(fmt::format("it would wait for {} jobs, over the limit of 2,000", awaited.size()));
  return awaited;
}

Json gate_job(const std::string& space, const Json& orders, const Json& awaited) {
  Json job = data::json("manifests/gate.yaml");
  job["metadata"].update({{"name", orders.at("name")}, {"namespace", space}});
  job["metadata"]["annotations"]["xpk.google.com/awaited"] = awaited.dump();
  Json& pod = job["spec"]["template"];
  pod["metadata"]["labels"][kube::label::gate] = orders.at("id");
  pod["spec"]["containers"][0].update(
      {{"image", data::json("pins.yaml").at("gate_image")},
       {"command", Json::array({"python3", "-I", "-c", data::text("scripts/gate.py"),
                                "/var/run/secrets/kubernetes.io/serviceaccount", orders.dump()})}});
  return job;
}

}  // namespace

Strings check_after(Problems& problems, std::string_view source, const Strings& names,
                    const std::string& own) {
  Strings checked;
  for (const std::string& typed : names) {
    const std::string name(trim(typed));
    if (!is_dns_label(name)) {
      problems.add(
          fmt::format("{} cannot name '{}'", source, typed),
          "Give the name of a workload, a sweep or a batch job. Is a shell variable unset?");
    } else if (name == own) {
      problems.add(fmt::format("{} cannot wait for itself", own),
                   fmt::format("Give {} the name of another job.", source));
    } else if (!has(checked, name)) {
      checked.push_back(name);
    }
  }
  return checked;
}

GateState GateState::assumed(const Gate& gate, const std::string& space) {
  GateState state;
  for (const std::string& name : gate.hold.after)
    state.named[name] = {
        {.name = name, .owner_kind = "JobSet", .owner_uid = fmt::format("<UID OF {}>", name)}};
  if (gate.is_needed()) state.lacking = queueing::gate_account(space);
  return state;
}

void GateState::read(plan::Reads& reads, const kube::Context& context, const std::string& space,
                     const Gate& gate) {
  using Reply = const plan::Outcome&;
  if (!gate.is_needed()) return;
  const std::vector<Json> account = queueing::gate_account(space);
  const auto get = [&](const char* what, const std::vector<Json>& objects) {
    return kube::if_permitted(kube::get_objects(context, what, objects));
  };
  reads.add_all({get("the account of the gates", {account.begin(), account.begin() + 1}),
                 get("its role", {account.begin() + 1, account.end()})},
                [this, account](std::span<const plan::Outcome> replies) {
                  std::vector<Json> present = kube::objects_of(replies[0]);
                  // Many who may submit jobs may not read roles. The account is made together with
                  // its role.
                  if (!present.empty() && !replies[1].answered()) return;
                  append(present, kube::objects_of(replies[1]));
                  std::ranges::copy_if(
                      account, std::back_inserter(lacking), [&](const Json& object) {
                        return !kube::is_satisfied_by(object, kube::find_object(present, object));
                      });
                });
  if (gate.hold.holds()) {
    const kube::Collection gates = {
        .what = "the gates",
        .path = kube::jobs_path(space),
        .query = "labelSelector=app.kubernetes.io/component%3Dxpk-gate"};
    reads.add(kube::if_permitted(kube::get_page(context, gates)), [this](Reply reply) {
      if (reply.answered()) running.emplace();
      for (const Json& job : kube::items_of(reply))
        running->push_back(kube::label_of(at(job, "/spec/template"), kube::label::gate));
    });
  }
  for (const std::string& name : gate.hold.after) {
    const std::vector<plan::Step> steps = {
        get_jobset(context, space, name),
        kube::if_permitted(
            kube::get_path(context, "job " + name, kube::jobs_path(space) + "/" + name)),
        kube::get_page(context, member_collection(space, name))};
    reads.add_all(steps, [&jobs = named[name]](std::span<const plan::Outcome> replies) {
      for (const Json& jobset : kube::items_of(replies[0])) take_job(jobs, jobset);
      const Json job = kube::reply_of(replies[1]);
      // Only Kueue's records tell a gate of an end.
      if (jobs.empty() && !kube::label_of(job, kube::label::queue).empty()) take_job(jobs, job);
      if (!jobs.empty()) return;
      for (const Json& jobset : kube::items_of(replies[2])) take_job(jobs, jobset);
      std::erase_if(jobs, [](const kube::Workload& found) { return !found.member; });
    });
  }
}

GatePlan plan_gate(Problems& problems, const Gate& gate, const GateState& state,
                   const std::string& name, std::span<Json> jobs, const access::Link& link,
                   const std::function<void(Json&)>& finish) {
  if (!gate.is_needed() || jobs.empty()) return {};
  const Json awaited = awaited_jobs(problems, state, link.cluster);
  if (!link.abilities.runs_pods) {
    if (gate.hold.holds())
      problems.note("Nothing ends in a rehearsal, so its pods are placed without waiting.");
    return {};
  }
  Gate own = gate;
  if (awaited.empty()) own.hold.after.clear();
  if (!own.is_needed()) return {};

  const std::string space = kube::space_of(jobs.front());
  const Json orders = {{"name", fmt::format("{}-gate-{}", name, gate.hold.gate)},
                       {"id", gate.hold.gate},
                       {"kind", kube::kind_of(jobs.front())},
                       {"jobs", jobs.size()},
                       {"queue", kube::label_of(jobs.front(), kube::label::queue)},
                       {"sweep", name},
                       {"limit", gate.hold.limit},
                       {"ends", gate.ends_jobs}};
  for (Json& job : jobs) own.hold.mark(job);
  Json job = gate_job(space, orders, awaited);
  if (finish) finish(job);
  GatePlan plan{.start = plan::Step{.title = "Start the gate of " + name,
                                    .action = kube::create(link.context, std::move(job)),
                                    .effect = plan::Effect::add}};
  if (!state.lacking.empty()) {
    plan.setup.add({.title = "Set up the service account xpk-gate",
                    .action = kube::apply(link.context, state.lacking),
                    .effect = plan::Effect::add});
  }
  return plan;
}

void set_up_gates(plan::Executor& executor, const plan::Plan& setup) {
  try {
    executor.run(setup);
  } catch (const plan::StepError& error) {
    if (error.kind() == plan::ErrorKind::already_exists)
      return set_up_gates(executor, setup);  // Two raced.
    if (error.kind() != plan::ErrorKind::denied) throw;
    const std::string space = kube::space_of(setup.steps().front().first_run()->objects.front());
    throw Error(
        Fault::failure,
        fmt::format("a job that waits needs the service account xpk-gate, and you may not "
                    "set that up in namespace {}",
                    space),
        "An admin does it once, by submitting such a job there. Setting up a team does it too.");
  }
}

}  // namespace xpk::workload
