#include "xpk/plan/run_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <ctime>

#include <fmt/chrono.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/basic_file_sink.h>

#include "xpk/base/error.hpp"
#include "xpk/base/version.hpp"
#include "xpk/plan/secrets.hpp"

namespace xpk::plan {
namespace {

void remove_old_logs(const Path& folder) {
  constexpr std::size_t kept = 100;
  std::error_code ignored;  // Another xpk may be doing the same.
  std::vector<Path> logs;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".log") logs.push_back(entry.path());
  }
  std::ranges::sort(logs, std::greater());
  for (std::size_t i = kept; i < logs.size(); ++i) std::filesystem::remove(logs[i], ignored);
}

std::string excerpt(std::string_view output) {
  constexpr std::size_t longest = 16384;
  const std::string rest =
      output.size() > longest ? fmt::format("... ({} bytes in all)", output.size()) : "";
  return printable(mask_secrets(trim(output.substr(0, longest)))) + rest;
}

/// Hands each message on, with no time and no name.
class EchoSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit EchoSink(RunLog::Echo echo) : echo_(std::move(echo)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {  // NOLINT(*-naming)
    echo_({message.payload.data(), message.payload.size()});
  }
  void flush_() override {}  // NOLINT(*-naming)

  RunLog::Echo echo_;
};

}  // namespace

RunLog::RunLog() : logger_(std::make_shared<spdlog::logger>("xpk")) {
  logger_->set_level(spdlog::level::debug);
  logger_->flush_on(spdlog::level::debug);
  logger_->set_error_handler([](const std::string&) {});  // A full disk must not stop the run.
}

void RunLog::echo_commands(Echo echo) {
  logger_->sinks()
      .emplace_back(std::make_shared<EchoSink>(std::move(echo)))
      ->set_level(spdlog::level::info);
}

void RunLog::keep_in(const Path& folder, const process::Argv& xpk_arguments) {
  make_private_folder(folder);
  const Path path =
      folder / fmt::format("{:%Y%m%d-%H%M%S}-{}.log", fmt::gmtime(std::time(nullptr)), ::getpid());
  // spdlog would make a file that others can read, and hand it on to children.
  const Descriptor created(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  spdlog::file_event_handlers events;
  events.after_open = [](const spdlog::filename_t& /*name*/, std::FILE* file) {
    ::fcntl(::fileno(file), F_SETFD, FD_CLOEXEC);
  };
  try {
    logger_->sinks().push_back(
        std::make_shared<spdlog::sinks::basic_file_sink_st>(path, false, events));
  } catch (const spdlog::spdlog_ex& error) {
    throw Error(Fault::failure, error.what());
  }
  logger_->set_pattern("%T.%e %n %v");
  path_ = path;
  logger_->debug("{}: {}", xpk_version(), printable(masked_command(xpk_arguments)));
  remove_old_logs(folder);
}

void RunLog::started(process::ChildId id, const Run& run) {
  if (logger_->sinks().empty()) return;
  const auto child = logger_->clone(fmt::format("#{}", id));
  child->info("$ {}", printable(masked_command(run.argv)));
  // Objects are only named: users' manifests are where their secrets are.
  Strings objects;
  for (const Json& object : run.objects) {
    objects.push_back(text_at(object, "/kind") + "/" + text_at(object, "/metadata/name"));
  }
  if (!objects.empty()) child->debug("stdin: {}", printable(some_of(objects)));
}

void RunLog::finished(process::ChildId id, const process::Result& result) {
  static constexpr auto endings = std::to_array<std::string_view>(
      {"exit code", "killed by signal", "timed out, signal", "not started, errno"});
  if (!path_) return;
  const auto child = logger_->clone(fmt::format("#{}", id));
  child->debug("{} {}", endings.at(static_cast<int>(result.end)), result.code);
  if (!result.out.empty()) child->debug("stdout: {}", excerpt(result.out));
  if (!result.err.empty()) child->debug("stderr: {}", excerpt(result.err));
}

}  // namespace xpk::plan
