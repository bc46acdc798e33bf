# shellcheck shell=bash
# Completion of xpk for bash. Load it with: source <(xpk completion bash)

_xpk() {
  local word words=() joins='' reply
  # bash has split the words at = and :, and will replace only the last piece.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
    if ((${#words[@]})) && [[ $word == [=:] || ($joins && $word == [!-]*) ]]; then
      words[-1]+=$word
    else
      words+=("$word")
    fi
    if [[ $word == [=:] ]]; then joins=yes; else joins=''; fi
  done
  mapfile -t reply < <("${1/#\~/$HOME}" __complete "${words[@]}" 2>/dev/null)

  COMPREPLY=()
  case ${reply[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    words)
      local value=${words[-1]#--*=}
      for word in "${reply[@]:1}"; do
        word=${word%%$'\t'*}
        COMPREPLY+=("${word:${#value}-${#2}}")
      done
      ;;
  esac
}

complete -F _xpk xpk
