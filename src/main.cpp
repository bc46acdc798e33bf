#include "xpk/app/app.hpp"

int main(int argc, char** argv) {
  const auto environment = xpk::Environment::of_this_process();
  const auto terminal = xpk::process::make_system_terminal(environment);
  return static_cast<int>(xpk::app::run({argv + 1, argv + argc}, environment, *terminal));
}
