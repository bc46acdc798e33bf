#pragma once

#include <string>

#include "xpk/plan/plan.hpp"

/// A plan as the user sees it in a dry run or a preview.
namespace xpk::plan {

/// Shell commands, each with its input. They are ready to paste, unless they had secrets to hide.
std::string as_script(const Plan& plan, const Strings& private_variables = {});

/// {"steps": [{"id", "summary", "effect", "needs", "argv", "objects"}]}.
Json as_json(const Plan& plan);

/// The Kubernetes objects that the plan stores, in its order.
std::vector<Json> applied_objects(const Plan& plan);

/// The same, each only in its last form.
std::vector<Json> stored_objects(const Plan& plan);

/// One line for each thing that would be added, changed or destroyed, or "nothing to do".
std::string as_preview(const Plan& plan);

}  // namespace xpk::plan
