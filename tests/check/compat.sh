# shellcheck shell=bash
# One set of ioctls serves 32-bit and 64-bit callers, so their structs must agree.
declare scratch

# layouts BITS: each field's offset, and each struct's size and alignment.
layouts() {
	printf '#include <%s>\n' uapi/linux/*.h |
		clang "-m$1" -I. -Iuapi -fsyntax-only -Xclang -fdump-record-layouts-complete -xc - |
		awk -v RS= '/ 0 \| (struct|union) ringway_/'
}

test_every_struct_has_one_layout() {
	layouts 32 >"$scratch/32"
	layouts 64 | diff -u - "$scratch/32"
	equal "$(grep -c sizeof= "$scratch/32")" "$(cat uapi/linux/*.h | grep -cE '^(struct|union) .*\{')"
}
