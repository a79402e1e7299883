# shellcheck shell=bash
# Completion of lamina's commands, flags and values. It needs bash 4.2, and not the package bash-completion.

# Sets `words` to those up to the cursor, joining what bash has split at = and : again.
_lamina_words() {
    local rest=${COMP_LINE:0:COMP_POINT} word i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $rest == [[:space:]]* ]]; then
            words+=("")
        fi
        rest=${rest#"${rest%%[![:space:]]*}"}
        word=${rest:0:${#COMP_WORDS[i]}}
        words[${#words[@]} - 1]+=$word
        rest=${rest:${#word}}
    done
}

# Takes the text so far and the choices. bash replaces only `tail`, the end of that text.
_lamina_offer() {
    local choice
    for choice in "${@:2}"; do
        [[ $choice != "$1"* ]] || COMPREPLY+=("${choice:${#1}-${#tail}}")
    done
}

# Takes the text so far, and the help's placeholder for it, such as FILE|ones. Words in capitals stand for no choice.
_lamina_offer_value() {
    local choice choices=() parts
    if [[ $2 == FILE* || $2 == MATRIX ]]; then
        compopt -o default # with nothing else on offer, bash completes the names of files
        [[ -z $(compgen -f -- "$1") ]] || return 0
    fi
    if [[ $2 == MATRIX ]]; then
        IFS=', ' read -ra parts <<<"$models"
        for choice in "${parts[@]}"; do
            choices+=("gen:$choice:")
        done
    else
        IFS='|' read -ra parts <<<"$2"
        for choice in "${parts[@]}"; do
            [[ $choice == *[[:upper:]]* ]] || choices+=("$choice")
        done
    fi
    _lamina_offer "$1" "${choices[@]}"
    [[ ${COMPREPLY[0]-} != *: ]] || compopt -o nospace
}

# Takes a flag, whole or in part. If that leads into a child, adds the child's flags and the way to its children.
_lamina_add_nested() {
    local prefix=-- name
    while [[ ${1#"$prefix"} =~ ^pc\.([0-9]+|[a-z]+)\. ]]; do
        name=${BASH_REMATCH[1]}
        [[ $name == [0-9]* || " ${children[*]} " == *" $name "* ]] || return 0
        prefix+=pc.$name.
    done
    for name in "${children[@]}"; do
        flags[${prefix}pc.$name.pc]=${nested[--pc]}
    done
    [[ $prefix != -- ]] || return 0
    for name in "${!nested[@]}"; do
        flags[$prefix${name#--}]=${nested[$name]}
    done
}

_lamina() {
    local tail=$2 words=() commands=() operands=() children=() takes_settings='' models name
    local -A flags=() settings=() nested=() # each name's placeholder, which is empty if it takes no value
    COMPREPLY=()
    _lamina_words
    # @TABLES@
    local last=$((${#words[@]} - 1))
    local typed=${words[last]}
    if ((last == 1)); then
        _lamina_offer "$typed" "${commands[@]}" --help --version
        return
    fi
    for name in "${!settings[@]}"; do
        # The many parts of --dispatch would crowd out the rest.
        [[ -z $takes_settings || ($name == --dispatch.* && ${words[*]} != *--dispatch.*) ]] ||
            flags[$name]=${settings[$name]}
    done
    for name in --pc. "${words[@]:2}"; do
        [[ -z $takes_settings || $name != --pc.* ]] || _lamina_add_nested "$name"
    done

    local i wanted='' operand=0
    for ((i = 2; i < last; i++)); do
        if [[ $wanted ]]; then
            wanted=''
        elif [[ ${words[i]} == -- ]]; then
            return
        elif [[ ${words[i]} == -?* ]]; then
            wanted=${flags[${words[i]}]-}
        else
            operand=$((operand + 1))
        fi
    done
    if [[ $wanted ]]; then
        _lamina_offer_value "$typed" "$wanted"
    elif [[ $typed == --*=* ]]; then
        _lamina_offer_value "${typed#*=}" "${flags[${typed%%=*}]-}"
    elif [[ $typed == -* ]] || ((operand >= ${#operands[@]})); then
        _lamina_offer "$typed" "${!flags[@]}"
    else
        _lamina_offer_value "$typed" "${operands[operand]}"
    fi
}

complete -F _lamina lamina
