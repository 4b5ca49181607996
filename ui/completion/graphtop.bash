# shellcheck shell=bash
# Completion for graphtop, opcheck, aligntrap and boardcheck. Options come from --help.
_graphtop() {
	local current=$2 commands words help=("$1")
	case ${1##*/} in
	graphtop) commands=$("$1" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p' | xargs) ;;
	opcheck) commands="imports explain" ;;
	aligntrap) commands='explain selftest' ;;
	boardcheck) commands=profile ;;
	esac
	if [[ $COMP_CWORD -gt 1 && " $commands " == *" ${COMP_WORDS[1]} "* ]]; then
		help+=("${COMP_WORDS[1]}")
	elif [ "${1##*/}" = graphtop ]; then
		help+=(top)
	fi

	if [[ $current == -* ]]; then
		words=$("${help[@]}" --help | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
	elif [ "$3" = --board ]; then
		words=$("$1" --help | sed -n '/--board=/ { s/.*one of //; s/,\| and//g; p }')
	elif [ "$COMP_CWORD" = 1 ]; then
		words=$commands
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _graphtop graphtop opcheck aligntrap boardcheck
