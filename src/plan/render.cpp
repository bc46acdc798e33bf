#include "xpk/plan/render.hpp"

#include <array>
#include <map>

#include <fmt/format.h>

#include "xpk/base/yaml.hpp"
#include "xpk/plan/secrets.hpp"

namespace xpk::plan {
namespace {

/// Steps are numbered from 1 wherever the user sees them.
std::string number_of(StepId id) { return std::to_string(id + 1); }

Strings numbers_of(const StepIds& ids) {
  Strings numbers;
  std::ranges::transform(ids, std::back_inserter(numbers), number_of);
  return numbers;
}

std::string here_document(std::string_view text) {
  std::string end = "EOF";
  for (const auto all = lines(text); has(all, end);) end += '_';
  return fmt::format(" <<'{0}'\n{1}{2}{0}", end, text, text.ends_with('\n') ? "" : "\n");
}

std::string command_of(Run run, const Strings& private_variables) {
  for (Json& object : run.objects) object = masked_object(std::move(object), private_variables);
  const std::string input = run.input + to_yaml_stream(run.objects);
  std::string command = masked_command(run.argv);
  if (!run.input_file.empty()) command += " <" + shell_quote(run.input_file.string());
  if (!run.output_file.empty()) command += " >" + shell_quote(run.output_file.string());
  return command + (input.empty() ? "" : here_document(input)) + "\n";
}

std::string script_of(const Step& step, const Strings& private_variables) {
  if (const auto* file = std::get_if<WriteFile>(&step.action)) {
    const std::string folder = shell_quote(file->path.parent_path().string());
    return (file->makes_its_folder ? "mkdir -p " + folder + "\n" : "") + "cat >" +
           shell_quote(file->path.string()) + here_document(file->content) + "\n";
  }
  if (const auto* folder = std::get_if<RemoveFolder>(&step.action)) {
    return "rm -rf " + shell_quote(folder->path.string()) + "\n";
  }
  if (const auto* start = std::get_if<StartDaemon>(&step.action)) {
    return fmt::format("(cd {} && exec {} >{} 2>&1) &\n",
                       shell_quote(start->daemon.folder.string()), shell_join(start->argv),
                       shell_quote(start->daemon.log().filename().string()));
  }
  if (const auto* operation = std::get_if<Operation>(&step.action)) {
    // Pasted commands run one after another, so each has to wait for its own operation.
    Run waiting = operation->start;
    std::erase(waiting.argv, "--async");
    return command_of(waiting, private_variables);
  }
  const Run* run = step.first_run();
  return run == nullptr ? "" : command_of(*run, private_variables);
}

struct EffectNames {
  std::string_view word;
  char sign;
};

EffectNames names_of(Effect effect) {
  static constexpr std::array<EffectNames, 4> names = {
      {{"none", ' '}, {"add", '+'}, {"change", '~'}, {"destroy", '-'}}};
  return names.at(static_cast<std::size_t>(effect));
}

}  // namespace

std::string as_script(const Plan& plan, const Strings& private_variables) {
  Strings blocks;
  for (const Step& step : plan.steps()) {
    std::string block = fmt::format("# {}. {}", number_of(blocks.size()), one_line(step.title));
    if (!step.after.empty()) block += fmt::format(" (after {})", some_of(numbers_of(step.after)));
    for (const auto line : lines(step.loss)) block += "\n#    " + one_line(line);
    blocks.push_back(block + "\n" + script_of(step, private_variables));
  }
  return join(blocks, "\n");
}

Json as_json(const Plan& plan) {
  Json steps = Json::array();
  for (const Step& step : plan.steps()) {
    const Run* run = step.first_run();
    Json entry = {
        {"id", number_of(steps.size())},
        {"summary", step.title},
        {"effect", names_of(step.effect).word},
        {"needs", numbers_of(step.after)},
        {"argv", run == nullptr ? Strings() : run->argv},
    };
    if (run != nullptr && !run->objects.empty()) entry["objects"] = run->objects;
    if (run != nullptr && !run->input.empty()) entry["input"] = run->input;
    if (const auto* start = std::get_if<StartDaemon>(&step.action)) entry["argv"] = start->argv;
    if (!step.loss.empty()) entry["loss"] = step.loss;
    if (const auto* file = std::get_if<WriteFile>(&step.action)) {
      entry["file"] = {{"path", file->path.string()}, {"content", file->content}};
    }
    steps.push_back(std::move(entry));
  }
  return {{"steps", std::move(steps)}};
}

std::vector<Json> applied_objects(const Plan& plan) {
  std::vector<Json> objects;
  for (const Step& step : plan.steps()) {
    const Run* run = step.first_run();
    if (run != nullptr && step.effect != Effect::none && step.effect != Effect::destroy)
      append(objects, run->objects);
  }
  return objects;
}

std::vector<Json> stored_objects(const Plan& plan) {
  std::vector<Json> objects;
  std::map<Strings, std::size_t> places;
  for (Json& object : applied_objects(plan)) {
    const Strings identity = {text_at(object, "/kind"), text_at(object, "/metadata/namespace"),
                              text_at(object, "/metadata/name")};
    const auto [place, is_new] = places.try_emplace(identity, objects.size());
    if (is_new) objects.emplace_back();
    objects[place->second] = std::move(object);
  }
  return objects;
}

std::string as_preview(const Plan& plan) {
  std::string text;
  std::map<Effect, int> counts;
  for (const Step& step : plan.steps()) {
    if (step.effect == Effect::none) continue;
    ++counts[step.effect];
    text += fmt::format("{} {}\n", names_of(step.effect).sign, one_line(step.title));
    for (const auto line : lines(step.loss)) text += fmt::format("    {}\n", one_line(line));
  }
  if (text.empty()) return "nothing to do\n";
  return fmt::format("{}\n{} to add, {} to change, {} to destroy\n", text, counts[Effect::add],
                     counts[Effect::change], counts[Effect::destroy]);
}

}  // namespace xpk::plan
