#include "xpk/flow/shell.hpp"

#include "xpk/batch/names.hpp"
#include "xpk/monitor/workers.hpp"

namespace xpk::flow {
namespace {

batch::Shell read_shell(Run& run, const access::Link& link, const std::string& space) {
  return batch::Shell::observe(run.executor(), link.context, space, run.environment().user());
}

}  // namespace

int enter_shell(Run& run, Backend& backend, const ShellRequest& request) {
  const storage::Needs& needs = request.needs;
  batch::Shell shell = batch::Shell::assumed(needs.space);
  const auto [link, stock] =
      backend.observe(run, storage::Stock::assumed(needs), [&](const access::Link& trial) {
        shell = read_shell(run, trial, needs.space);
        return storage::observe(run.executor(), trial, needs);
      });
  const storage::Mounting mounting = storage::plan_mounting(needs, stock, link);
  Json pod = batch::make_shell_pod(shell, request.surroundings, mounting.mounts);
  const std::unique_ptr<Payload> payload = backend.make_payload(run, request.payload);
  payload->prepare();
  payload->attach_to(pod);
  prepare_mounts(run, mounting);
  const plan::Plan start = batch::plan_shell_start(link.context, shell, pod);
  for (const std::string& note : start.notes()) run.note(note);
  run.perform(start, [&] { batch::start_shell(run.executor(), link.context, shell, start); });
  const plan::Step entry =
      monitor::exec({.link = link, .space = shell.space, .name = shell.name},
                    {.pod = {.name = shell.name}, .container = batch::shell_container},
                    request.command.empty() ? request.surroundings.command : request.command,
                    request.is_on_a_terminal ? monitor::Input::terminal : monitor::Input::stream);
  run.stop_unless_real(plan::Plan({entry}));
  return run.executor().hand_over(entry);
}

batch::Shell stop_shell(Run& run, Backend& backend, const std::string& space) {
  batch::Shell assumed = batch::Shell::assumed(space);
  assumed.pod["metadata"]["uid"] = "<UID>";
  const auto [link, shell] = backend.observe(
      run, assumed, [&](const access::Link& trial) { return read_shell(run, trial, space); });
  run.execute(batch::plan_shell_stop(link.context, shell));
  return shell;
}

}  // namespace xpk::flow
