#include "xpk/process/runner.hpp"

#include <unistd.h>

#include <csignal>
#include <map>

#include "xpk/process/child.hpp"
#include "xpk/process/interrupts.hpp"

namespace xpk::process {
namespace {

class SystemRunner final : public Runner {
 public:
  SystemRunner(Environment environment, Shortcut shortcut)
      : environment_(std::move(environment)), shortcut_(std::move(shortcut)) {
    catch_interrupts();
    (void)std::signal(SIGPIPE, SIG_IGN);  // A child may close its input early.
    (void)std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, exit codes would be lost.
  }

  ChildId start(const Command& command) override {
    std::unique_ptr<Task> task = shortcut_ ? shortcut_(command, now()) : nullptr;
    children_[next_id_] =
        task ? std::move(task) : std::make_unique<Child>(command, environment_, now());
    return next_id_++;
  }

  std::optional<Finished> wait(Time until) override { return next_to_end(until, true); }

  void stop_all() override {
    for (const auto& [id, child] : children_) child->stop();
    const Time patience = now() + std::chrono::seconds(2);
    while (!children_.empty() && now() < patience && next_to_end(patience, false)) {
    }
    children_.clear();  // Kills the rest.
  }

  Time now() const override { return std::chrono::steady_clock::now(); }
  bool interrupted() const override { return interrupt_arrived(); }
  int take_interrupt() override { return clear_interrupt(); }

 private:
  std::optional<Finished> next_to_end(Time until, bool interruptible) {
    while (true) {
      const Time time = now();
      Time wake = until;
      std::vector<pollfd> descriptors;
      auto next = children_.upper_bound(last_heard_);  // In turn, so that none drowns the others.
      for (std::size_t left = children_.size(); left > 0; --left, ++next) {
        if (next == children_.end()) next = children_.begin();
        Task& child = *next->second;
        if (std::optional<Result> result = child.advance(time)) {
          last_heard_ = next->first;
          if (result->end != Result::End::not_yet) children_.erase(next);
          return Finished{.id = last_heard_, .result = std::move(*result)};
        }
        child.watch(descriptors);
        wake = std::min(wake, child.next_look(time));
      }
      if (time >= until || (interruptible && interrupted())) return std::nullopt;
      if (interruptible) {
        descriptors.push_back({.fd = interrupt_descriptor(), .events = POLLIN, .revents = 0});
      }
      const auto pause = std::chrono::ceil<std::chrono::milliseconds>(wake - time);
      ::poll(descriptors.data(), static_cast<nfds_t>(descriptors.size()),
             static_cast<int>(std::clamp<std::int64_t>(pause.count(), 0, INT32_MAX)));
    }
  }

  Environment environment_;
  Shortcut shortcut_;
  std::map<ChildId, std::unique_ptr<Task>> children_;
  ChildId next_id_ = 0;
  ChildId last_heard_ = 0;
};

}  // namespace

std::unique_ptr<Runner> make_system_runner(Environment environment, Shortcut shortcut) {
  return std::make_unique<SystemRunner>(std::move(environment), std::move(shortcut));
}

std::optional<Path> find_program(const std::string& name, const Environment& environment) {
  if (has(name, '/')) return name;
  const std::string search_path = environment.get("PATH");
  for (const std::string_view folder : split(search_path, ':')) {
    Path candidate = Path(folder) / name;
    std::error_code unreadable;
    if (!folder.empty() && ::access(candidate.c_str(), X_OK) == 0 &&
        std::filesystem::is_regular_file(candidate, unreadable)) {
      return candidate;
    }
  }
  return std::nullopt;
}

}  // namespace xpk::process
