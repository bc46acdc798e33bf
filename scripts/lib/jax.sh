# shellcheck shell=bash
# Gets a Python that has JAX. Source it after setup.sh.
# shellcheck disable=SC2154  # setup.sh sets $cache.

# The folder of that python3.
jax=$cache/jax/bin

has_jax() { TPU_SKIP_MDS_QUERY=1 "$jax/python3" -c 'import jax' 2>/dev/null; }

# From conda-forge, or else with pip. Fails, and leaves nothing, if neither has it.
provide_jax() {
  has_jax && return
  rm -rf "$cache/jax"
  install_from_conda jax python3 python jax 'jaxlib=*=cpu*' && has_jax && return
  rm -rf "$cache/jax"
  if have python3; then
    say "Installing with pip into $cache/jax: jax"
    python3 -m venv "$cache/jax" >&2 && "$jax/python3" -m pip install --quiet jax >&2 && has_jax && return
  fi
  rm -rf "$cache/jax"
  return 1
}
