#compdef sherpa
# Completion of sherpa for zsh. Commands and options are read from --help.

if (( CURRENT == 2 )); then
    local -a subcommands
    subcommands=(${(f)"$($words[1] --help | sed -n 's/^  \([a-z]\+\) \+/\1:/p')"})
    _describe command subcommands
elif [[ $PREFIX == --* && $PREFIX != *=* ]]; then
    compadd -- ${(f)"$($words[1] $words[2] --help 2>/dev/null | grep -o -e '--[a-z-]\+')"}
else
    compset -P '*='
    case $IPREFIX:$words[CURRENT-1] in
    --harnesses=:* | :--harnesses) compadd generated existing both ;;
    --sandbox=:* | :--sandbox) compadd docker bwrap ;;
    --format=:* | :--format) compadd oss-fuzz clusterfuzzlite ;;
    *) _files ;;
    esac
fi
