# shellcheck shell=bash
# The library as a program's build meets it.
declare scratch

includes=(-Iuapi -Ilibshim/include)

test_each_header_compiles_alone_as_c_and_cpp() {
	local header

	for header in uapi/linux/*.h libshim/include/ringway/*.h; do
		[[ $header != *_inline.h ]] || continue
		cc -std=c11 -Wall -Wextra -Werror "${includes[@]}" -fsyntax-only -include "$header" -x c /dev/null
		c++ -std=c++11 -Wall -Wextra -Werror "${includes[@]}" -fsyntax-only -include "$header" -x c++ /dev/null
	done
}

test_a_cpp_program_links_with_the_shared_library() {
	cat >"$scratch/main.cc" <<'END'
#include <cstdio>
#include <ringway/ringway.h>
int main()
{
	char name[RINGWAY_PCI_NAME_SIZE];
	return ringway_pci_name("1:2.3", name) || std::puts(name) < 0;
}
END
	c++ "${includes[@]}" -o "$scratch/main" "$scratch/main.cc" -Lbuild -lringway
	equal "$(LD_LIBRARY_PATH=build "$scratch/main")" 0000:01:02.3
}

test_the_raw_example_needs_only_uapi() {
	cc -Iuapi -o "$scratch/raw" examples/raw.c
}

test_the_library_needs_only_libc_and_libnl() {
	equal "$(readelf -d build/libringway.so | sed -n 's/.*NEEDED.*\[\(.*\)\.so.*/\1/p' |
		grep -vxE 'libc|libnl-3|libnl-genl-3|ld-linux.*' || true)" ''
}

test_only_public_calls_are_exported_and_inline_ones_too() {
	local exported symbol

	exported=$(nm -D --defined-only build/libringway.so | awk '$2 != "A" { print $3 }')
	for symbol in $exported; do
		contains "$symbol" '^ringway_.*@@RINGWAY_'
		grep -qw "${symbol%%@*}" libshim/include/ringway/*.h || fail "$symbol is in no header"
	done
	grep -ho 'RINGWAY_INLINE [^(]*(' libshim/include/ringway/*.h | grep -o 'ringway_[a-z_]*(' | while read -r symbol; do
		contains "$exported" "^${symbol%(}@"
	done
}

test_the_readme_shows_the_example_that_is_tested() {
	# shellcheck disable=SC2016
	diff <(sed -n '/^```c$/,/^```$/p' README.md | sed '1d;$d') <(tail -n +2 examples/first_block.c)
}

test_a_program_builds_outside_the_checkout_from_what_is_installed() {
	local flags

	env -u MAKEFLAGS -u MAKELEVEL flock build make -s install-user DESTDIR="$scratch/a root" PREFIX=/opt/rw
	mv "$scratch/a root" "$scratch/root"
	cp examples/wordcount.c "$scratch"
	cd "$scratch" || return
	read -ra flags < <(PKG_CONFIG_PATH=root/opt/rw/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=root \
		pkg-config --cflags --libs ringway)
	cc -o wordcount wordcount.c "${flags[@]}"
	LD_LIBRARY_PATH=root/opt/rw/lib refused 'usage' ./wordcount
	equal "$(root/opt/rw/bin/ringway --version)" "ringway $(sed -n 's/^Version: //p' root/opt/rw/lib/pkgconfig/ringway.pc)"
}
