# Bash reads this before an agent's command. It changes no exit code, but says when a later command or a closing pipe
# hid the failure of a program that makes files. A failure tested with `if`, `||` or `&&` is the command's own business.
unset BASH_ENV
_makers='(python[0-9.]*|node|npm|npx|bash|sh|make|ruby|perl|php|go|curl|wget|jq|awk|sed|sqlite3|pandoc|ffmpeg|cp|mv|zip|unzip|\./[^ ]+)( |$)'
_hidden=

_on_error() {
    local maker="^$_makers"
    if [[ -z $_hidden && $2 =~ $maker ]]; then
        _hidden="${BASH_REMATCH[1]} exited with $1"
    fi
}

_on_exit() {
    local piped=$'(^|[;&\n]) *'"$_makers"$'[^|;\n]*(\\|[^|;&\n]+(>&[12])?)+\n*$'
    # 141 only means that the reader, such as `head`, had enough.
    if [[ -z $_hidden && $# -gt 2 && $2 != 0 && $2 != 141 && $BASH_EXECUTION_STRING =~ $piped ]]; then
        _hidden="${BASH_REMATCH[2]} exited with $2"
    fi
    if [[ $1 == 0 && -n $_hidden ]]; then
        printf '\n[a part failed: %s]\n' "$_hidden" >&2
    fi
}

# Redirected, so that `set -x` does not show them.
trap '{ _on_error $? "$BASH_COMMAND"; } 2>/dev/null' ERR
trap '{ _codes=($? "${PIPESTATUS[@]}"); set +x; } 2>/dev/null; _on_exit "${_codes[@]}"' EXIT
