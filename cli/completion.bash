# Completion of sherpa and safe-fix for bash. Commands and options are read from --help.
# shellcheck shell=bash

_sherpa_words() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]}
    case $COMP_CWORD:${program##*/}:$previous in
    1:safe-fix:*) echo run key --help ;;
    1:*) "$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p' && echo --help --version ;;
    2:safe-fix:key) echo set status clear ;;
    *:--harnesses) echo generated existing both ;;
    *:--sandbox) echo docker bwrap ;;
    *:--format) echo oss-fuzz clusterfuzzlite ;;
    *) [[ $current != -* ]] || "$program" "$command" --help 2>/dev/null | grep -o -e '--[a-z-]\+' ;;
    esac
}

_sherpa() {
    local previous=$3
    # The shell makes a word of the = in --format=oss-fuzz.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    mapfile -t COMPREPLY < <(compgen -W "$(_sherpa_words "$1" "$2" "$previous")" -- "$2")
}

complete -o default -F _sherpa sherpa safe-fix
