# shellcheck shell=bash
# Completion for ringway(1). Commands and options come from its --help.

_ringway_commands() {
	sed -nE 's/^  ([a-z]+)  .*/\1/p; s/^  or: .* ([a-z]+)$/\1/p' <<<"$1"
}

_ringway_drives() {
	grep -lsx 0x010802 /sys/bus/pci/devices/*/class | cut -d / -f 6
}

_ringway() {
	local cur prev words cword word help choices command=("$1")

	# shellcheck disable=SC2034
	local split
	_init_completion -s -n : || return

	# Only the names of commands are passed on, so that nothing but --help ever runs.
	help=$(LC_ALL=C "$1" --help 2>/dev/null)
	for word in "${words[@]:1:cword-1}"; do
		_ringway_commands "$help" | grep -qxF -- "$word" || break
		command+=("$word")
		help=$(LC_ALL=C "${command[@]}" --help 2>/dev/null)
	done

	if [[ $prev == --user ]]; then
		choices=$(compgen -u)
	elif [[ $prev == --group ]]; then
		choices=$(compgen -g)
	elif [[ $prev == --serial ]]; then
		choices=$("$1" nvme list --json 2>/dev/null | grep -oP '"serial": ?" *\K[\w.-]+(?=")')
	elif [[ $prev == --* && $help == *" $prev="* ]]; then
		[[ $help != *" $prev=FILE"* ]] || _filedir
		return
	elif [[ $cur == -* ]]; then
		choices=$(sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help")
		choices=${choices:---help}
	elif ((cword == ${#command[@]})) && [[ $(_ringway_commands "$help") ]]; then
		choices=$(_ringway_commands "$help")
	elif [[ ${help%%$'\n'*} == *PCI* ]]; then
		choices=$(_ringway_drives)
	else
		[[ ${help%%$'\n'*} != *@(FILE|ARG)* ]] || _filedir
		return
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
	__ltrim_colon_completions "$cur"
} && complete -F _ringway ringway
