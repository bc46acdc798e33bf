#compdef xpk
# Completion of xpk for zsh. Save it as _xpk in a folder of $fpath, or after compinit run:
# source <(xpk completion zsh)

_xpk() {
  local -a reply offers
  reply=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  compset -P 1 '--[^=]##='
  case $reply[1] in
    files) _files ;;
    folders) _files -/ ;;
    words)
      offers=("${(@)reply[2,-1]//:/\\:}")
      offers=("${(@)offers/$'\t'/:}")
      _describe -V xpk offers -M 'm:{a-zA-Z}={A-Za-z}'
      ;;
  esac
}

if [[ $funcstack[1] == _xpk ]]; then _xpk "$@"; else compdef _xpk xpk; fi
