#include "xpk/flow/reach.hpp"

#include <fmt/format.h>

#include "xpk/flow/wait.hpp"
#include "xpk/image/transfer.hpp"

namespace xpk::flow {
namespace {

using monitor::Worker;

/// A dry run ends here, and shows `then` as what is done with a worker.
std::pair<monitor::Subject, Reached> reach(Run& run, Backend& backend,
                                           const monitor::Subject& workload,
                                           const monitor::PodChoice& pods, plan::Step then) {
  run.stop_unless_real(monitor::outline_pods(workload, pods, std::move(then)));
  const Found found = find(run, backend, workload);
  const monitor::PodChoice choice = pods.within(found.status->jobset);
  Reached reached{
      .workers = monitor::running_workers(
          *found.status,
          monitor::read_pods(run.executor(), found.subject, found.status->jobset, choice), choice)};
  reached.absent = std::max<std::int64_t>(choice.count - std::ssize(reached.workers), 0);
  return {found.subject, std::move(reached)};
}

/// The last part of a path. Empty for one such as "." or "data/.", which stands for a folder's
/// content.
std::string base_name_of(const Path& path) {
  const std::string name = (path.has_filename() ? path : path.parent_path()).filename();
  return name == "." || name == ".." ? "" : name;
}

}  // namespace

int exec_in_workload(Run& run, Backend& backend, const monitor::Subject& workload,
                     const monitor::PodChoice& pod, const Strings& command, bool on_a_terminal) {
  const monitor::Input input = on_a_terminal ? monitor::Input::terminal : monitor::Input::stream;
  const auto [subject, reached] = reach(
      run, backend, workload, pod, monitor::exec(workload, Worker::assumed(pod), command, input));
  return run.executor().hand_over(monitor::exec(subject, reached.workers.front(), command, input));
}

std::pair<Reached, std::vector<int>> exec_in_workers(Run& run, Backend& backend,
                                                     const monitor::Subject& workload,
                                                     const monitor::PodChoice& pods,
                                                     const Strings& command,
                                                     const monitor::Printed& printed) {
  const auto [subject, reached] =
      reach(run, backend, workload, pods,
            monitor::exec(workload, Worker::assumed(pods), command, monitor::Input::none));
  return {reached,
          monitor::exec_in_all(run.executor(), subject, reached.workers, command, printed)};
}

Copied copy_from_workers(Run& run, Backend& backend, const monitor::Subject& workload,
                         const monitor::PodChoice& pods, const std::string& source,
                         const Path& target) {
  namespace fs = std::filesystem;
  const auto [subject, reached] =
      reach(run, backend, workload, pods,
            monitor::copy_out(workload, Worker::assumed(pods), source, "<ARCHIVE>"));
  const TemporaryFolder scratch;
  plan::Plan fetches;
  for (const Worker& worker : reached.workers)
    fetches.add(monitor::copy_out(subject, worker, source, scratch.path() / worker.pod.name));
  run.execute(fetches);

  // All are checked before the first is unpacked.
  std::vector<image::Delivery> deliveries;
  for (const Worker& worker : reached.workers) {
    const Path place = pods.is_one_pod ? target : target / worker.label() / "";
    const bool is_a_folder = !place.has_filename() || fs::is_directory(place);
    deliveries.emplace_back(scratch.path() / worker.pod.name,
                            is_a_folder ? place : place.parent_path(),
                            is_a_folder ? base_name_of(source) : place.filename().string());
  }
  Copied copied{.reached = reached};
  for (const image::Delivery& delivery : deliveries) {
    delivery.unpack();
    copied.paths.push_back(delivery.target());
    if (!delivery.left_out().empty())
      run.note(
          fmt::format("Left out {}: devices, pipes and links that lead outside are not copied.",
                      one_line(some_of(delivery.left_out()))));
  }
  return copied;
}

Copied copy_to_workers(Run& run, Backend& backend, const monitor::Subject& workload,
                       const monitor::PodChoice& pods, const Path& source,
                       const std::string& target) {
  const std::string name = base_name_of(source).empty() ? "." : base_name_of(source);
  const auto [subject, reached] =
      reach(run, backend, workload, pods,
            monitor::copy_in(workload, Worker::assumed(pods), "<ARCHIVE>", name, target));
  const TemporaryFolder scratch;
  const Path archive = scratch.path() / "files.tar";
  image::pack_as_it_is(source, name, archive);
  plan::Plan copies;
  for (const Worker& worker : reached.workers)
    copies.add(monitor::copy_in(subject, worker, archive, name, target));
  run.execute(copies);
  return {.reached = reached, .paths = Strings(reached.workers.size(), target)};
}

void forward_port(Run& run, Backend& backend, const monitor::Subject& workload,
                  const monitor::PodChoice& pod, monitor::Ports ports,
                  const std::function<void(const Worker&, int)>& listens) {
  const auto [subject, reached] = reach(
      run, backend, workload, pod, monitor::port_forward(workload, Worker::assumed(pod), ports));
  const Worker& worker = reached.workers.front();
  monitor::keep_forwarding(run.executor(), monitor::port_forward(subject, worker, ports),
                           [&](int port) { listens(worker, port); });
}

}  // namespace xpk::flow
