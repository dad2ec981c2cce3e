# shellcheck shell=bash
# What is installed beside the library: the manual pages, the completion and the system's files.
declare scratch

PATH=$PWD/build:$PATH

install_tools() {
	env -u MAKEFLAGS -u MAKELEVEL flock build make -s install-tools DESTDIR="$scratch" "$@"
}

# commands WORD...: prints each command below this one that does something itself.
commands() {
	local help name

	help=$("$@" --help)
	[[ $help == *'[COMMAND] [ARG...]'* ]] || echo "$*"
	sed -nE 's/^  ([a-z]+)  .*/\1/p; s/^  or: .* ([a-z]+)$/\1/p' <<<"$help" | while read -r name; do
		commands "$@" "$name"
	done
}

long_options() {
	grep -oE -- '--[a-z][a-z-]*' | grep -vxE -- '--(help|usage|version)' | sort -u | xargs
}

# options_of 'WORD...'
options_of() {
	$1 --help | grep -oE '^  (-., |    )--[a-z-]+' | long_options || true
}

# completions WORD...: the last is the one being typed.
completions() (
	set +eEu
	trap - ERR
	# shellcheck source=/dev/null
	. /usr/share/bash-completion/bash_completion
	# shellcheck source=tools/system/completion.bash
	. tools/system/completion.bash
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
	_ringway ringway
	echo "${COMPREPLY[*]}"
)

test_the_manual_page_has_each_command_with_its_options() {
	local page=tools/man/ringway.1.scd command

	diff <(commands ringway | sort) <(sed -nE 's/^\*(ringway [a-z ]+)\*.*/\1/p' $page | sort)
	commands ringway | while read -r command; do
		equal "$command: $(sed -n "/^\*$command\*/,/^$/p" $page | long_options)" "$command: $(options_of "$command")"
	done
}

test_completion_offers_each_command_and_its_options() {
	local words

	commands ringway | while read -ra words; do
		contains "$(completions "${words[@]::${#words[@]}-1}" '')" "\<${words[-1]}\>"
		equal "$(completions "${words[@]}" -- | long_options)" "$(options_of "${words[*]}")"
	done
	equal "$(completions ringway nvme gr)" 'grant grants'
	contains "$(completions ringway nvme grant --user ro)" '\<root\>'
	completions ringway run touch "$scratch/ran" ''
	[ ! -e "$scratch/ran" ]
}

test_the_examples_of_the_configuration_are_well_written() {
	sed -nE 's/^#(nvme|fpga)/\1/p' tools/system/ringway.conf >"$scratch/examples"
	grep -hE '^(nvme|fpga) ' tools/man/ringway.conf.5.scd docs/install.md >>"$scratch/examples"
	ringway restore --check "$scratch/examples"
}

test_each_bad_line_of_a_configuration_is_named() {
	local said number=0 line message

	while IFS='|' read -r line message; do
		echo "$line" >>"$scratch/conf"
		echo "^ringway: $scratch/conf:$((++number)): .*$message" >>"$scratch/expected"
	done <<'LINES'
nvme claim 01:00.0|give the drive's --serial
nvme grant 01:00.0 --user root|give the drive's --serial
nvme claim --serial "a b|closing " is missing
nvme claim --serial a b|'b' is not a PCI address
nvme claim --serial ''|the value is missing
nvme claim --serial --write|the value is missing
nvme claim --serial “a”|characters of ASCII
nvme claim --serial 123456789012345678901|not up to 20
nvme grant --serial a --user --write|the value is missing
nvme grant --serial a --user 0 --blocks 18446744073709551615:5|past the end
fpga add ""|give the board's host
nvme claim --serial a --serial b|only once
nvme claim --serial a --wirte|unrecognized option '--wirte'
nvme claim --serial a --help|no place here
nvme grant --serial a|give --user or --group
nvme grant --serial a --user root --blocks 7|not FIRST:COUNT
nvme release --serial a|a line starts with
ringway|a line starts with
fpga add board:65536|not a port
fpga add board --rate fast|--rate
LINES
	said=$(ringway restore --check "$scratch/conf" 2>&1) || equal $? 2
	while read -r message; do
		contains "$said" "$message"
	done <"$scratch/expected"
	refused '-:3: a line starts' ringway restore --check - <<<$'# CRLF, then CR\r\n#\rbad'
	refused 'not ASCII or UTF-8' ringway restore --check /dev/zero
	refused 'larger than 16 MiB' ringway restore --check <(yes '#')
	refused 'cannot read .*directory' ringway restore --check "$scratch"
}

test_installing_again_keeps_what_the_administrator_wrote() {
	install_tools
	grep -qx 'ExecStart=/usr/local/bin/ringway restore /etc/ringway.conf' \
		"$scratch/usr/local/lib/systemd/system/ringway.service"
	echo mine | tee "$scratch"/etc/{,security/limits.d/}ringway.conf
	install_tools
	equal "$(cat "$scratch"/etc/{,security/limits.d/}ringway.conf)" $'mine\nmine'
}

test_a_private_prefix_holds_everything() {
	install_tools PREFIX=/opt/rw
	equal "$(ls "$scratch")" opt
	grep -qx 'ExecStart=/opt/rw/bin/ringway restore /opt/rw/etc/ringway.conf' \
		"$scratch/opt/rw/lib/systemd/system/ringway.service"
}

test_doctor_advises_the_limit_that_is_installed() {
	grep -qF "'$(grep -v '^#' tools/system/limits.conf)'" tools/cli/doctor.c
}

test_dkms_builds_for_kernels_from_6_1_on() {
	local pattern

	pattern=$(sed -n 's/^BUILD_EXCLUSIVE_KERNEL="\(.*\)"/\1/p' tools/system/dkms.conf.in)
	equal "$(printf '%s\n' 5.10.0-9 6.0.12 6.1.0-9 6.12.1 7.0.0 | grep -E "$pattern" | xargs)" '6.1.0-9 6.12.1 7.0.0'
}

test_the_packages_have_the_version_of_the_source() {
	equal "$(sed -nE '1s/^ringway \((.*)\).*/ringway \1/p' debian/changelog)" "$(ringway --version)"
}
