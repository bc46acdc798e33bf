# Completion of xpk for fish. Save it as ~/.config/fish/completions/xpk.fish

function __xpk_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l last (commandline --current-token --cut-at-cursor)
    set -l flag (string match --regex -- '^--[^=]+=' "$last")
    set -l value (string replace --regex -- '^--[^=]+=' '' "$last")
    set -l program (string replace --regex '^~/' "$HOME/" $words[1])
    set -l reply (command $program __complete $words[2..] "$last" 2>/dev/null)
    set -l offers $reply[2..]
    switch "$reply[1]"
        case files
            set offers (__fish_complete_path "$value")
        case folders
            set offers (__fish_complete_directories "$value")
    end
    string join -- \n "$flag"$offers
end

complete --command xpk --no-files --keep-order --arguments '(__xpk_complete)'
