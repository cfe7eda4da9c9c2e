# shellcheck shell=bash
# Completion for elsewise. Commands, flags and plugins come from the program itself.

_elsewise_words() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)); then
        "$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'
        echo --help --version
    elif [[ $previous == --better ]]; then
        echo higher lower
    elif [[ $current == -* ]]; then
        "$program" "$command" --help | grep -oE -- '--[a-z][a-z-]*'
        echo --help
    elif [[ ($command == plugins || $command == check) && $previous != --* ]]; then
        "$program" plugins | sed -nE 's/^  ([[:alnum:]_.-]+)( .*)?$/\1/p'
    fi
}

_elsewise() {
    local program=${1/#\~/$HOME}
    mapfile -t COMPREPLY < <(compgen -W "$(_elsewise_words "$program" "$2" "$3" 2>/dev/null)" -- "$2")
}

# File names are offered wherever nothing else matches.
complete -o default -F _elsewise elsewise
