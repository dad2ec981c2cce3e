# shellcheck shell=bash
# The cache of what is slow to fetch or build, shared by all checkouts.

cache=${RINGWAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ringway}
mkdir -p "$cache"

# provide NAME MESSAGE COMMAND...: prints the directory NAME, which COMMAND fills the first time.
provide() {
	local dir=$cache/$1 message=$2

	shift 2
	exec 9>"$dir.lock"
	flock 9
	if [ ! -e "$dir/complete" ]; then
		echo "$message, into $dir" >&2
		rm -rf "$dir"
		mkdir "$dir"
		(cd "$dir" && "$@") >&2
		touch "$dir/complete"
	fi
	echo "$dir"
}

# unpack PACKAGE...: into the current directory, without installing them.
unpack() {
	local deb

	apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@"
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}
