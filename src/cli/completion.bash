# SPDX-License-Identifier: MIT OR GPL-2.0-only
# shellcheck shell=bash
# Bash completion for regrsa. Commands and options come from its --help, so they cannot go stale.

# Prints the values of option $2 of command $1; nothing if it takes a file or free text.
_regrsa_values() {
    case "$1 $2" in
    *" --backend") echo auto kernel agent process ;;
    *" --memfd-secret") echo auto required ;;
    *" --core-dumps") echo forbid allow ;;
    *" --init-on-free") echo required optional ;;
    *" --engine") echo auto mulx fma ifma ;;
    *" --type") echo rsa p256 p384 ed25519 ;;
    *" --bits") echo 2048 3072 4096 ;;
    *" --format") echo pem der ssh jwk ;;
    *" --salt-length") echo digest max ;;
    "sign --padding" | "verify --padding") echo pkcs1 pss ;;
    "decrypt --padding") echo oaep pkcs1 none ;;
    *" --hash" | *" --mgf1") echo sha1 sha{224,256,384,512} sha512-{224,256} sha3-{224,256,384,512} ;;
    esac
}

_regrsa() {
    local current=${COMP_WORDS[COMP_CWORD]} command="" option="" choices="" keys="" vault="" word
    local action=""

    # Bash splits --option=value into three words.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == "=" ]]; then
            continue
        elif [[ $word == -* ]]; then
            option=$word
        elif [[ -z $command && -z $option ]]; then
            command=$word
        else
            [[ $option == --keys ]] && keys=$word
            [[ $option == --vault ]] && vault=$word
            [[ -z $option && -z $action ]] && action=$word
            option=""
        fi
    done
    [[ $current == "=" ]] && current=""

    if [[ $current == -* ]]; then
        choices=$(regrsa ${command:+"$command"} --help 2>/dev/null |
            sed -nE 's/^  (-.,|   ) (--[a-z0-9-]+).*/\2/p')
    elif [[ $option == --slot || ($command == slot && $action == remove && -z $option) ]]; then
        choices=$(regrsa slot list ${vault:+--vault "$vault"} 2>/dev/null | sed '1d; s/ .*//')
    elif [[ -n $option ]]; then
        choices=$(_regrsa_values "$command" "$option")
    elif [[ -z $command ]]; then
        choices=$(regrsa --help 2>/dev/null | sed -nE 's/^  ([a-z][a-z-]*)  .*/\1/p')
    elif [[ $command == slot && -z $action ]]; then
        choices="add list remove"
    elif [[ $command == show ]]; then
        # compgen would expand a name, so only those without special characters are offered.
        choices=$(regrsa list ${keys:+--keys "$keys"} --json 2>/dev/null |
            sed -nE 's/^ *"name": "([A-Za-z0-9_.@+-]+)",$/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

# With no match, bash offers file names.
complete -o default -F _regrsa regrsa
