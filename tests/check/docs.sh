# shellcheck shell=bash
# The manual against the product. tests/docs/extract names its blocks, and tests/guest/docs.sh runs most of them.

pages=(README.md docs/*.md)

# Prints the lines of the list of blocks that are not run from their pages.
elsewhere() {
	grep -v '^#' tests/docs/elsewhere.txt
}

# A block of commands' usage, and no example.
is_synopsis() {
	[[ $1 == *.plain ]] && ! grep -qv '^ringway ' "$1"
}

test_every_block_is_run_or_listed() {
	local file block missing=

	for file in build/docs/*/*; do
		block=${file#build/docs/}
		if [[ $block != *.text ]] && ! is_synopsis "$file" &&
			! grep -qF -e "example $block" -e "#include \"$block\"" tests/{guest/docs*,docs/*.c} &&
			! grep -q "^$block " tests/docs/elsewhere.txt; then
			missing+=" $block"
		fi
	done
	[ -z "$missing" ] || fail "run these in tests/guest/docs*, list them in tests/docs/elsewhere.txt," \
		"or give a diagram or an output the language 'text':$missing"
}

test_the_listed_blocks_and_their_tests_exist() {
	local block file name

	while read -r block file name; do
		[ -e "build/docs/$block" ] || fail "the manual has no block $block"
		[ "$file" = skip ] || grep -qw "$name" "$file" || fail "$file has no $name"
	done < <(elsewhere)
}

suite_blocks_that_cannot_run() {
	elsewhere | sed -nE 's/^([^ ]+) skip (.*)/ok - \1 # SKIP \2/p'
}

test_the_new_algorithm_sends_at_its_share() {
	equal "$(build/tests/docs/ringway cc replay fixed <<<'rtt 1000')" 524288
	equal "$(build/tests/docs/ringway cc replay fixed percent=25 <<<'rtt 1000')" 262144
}

test_each_synopsis_agrees_with_the_commands_help() {
	local file line words help option

	for file in build/docs/*/*.plain; do
		is_synopsis "$file" || continue
		while read -r line; do
			line=${line%%  *}
			read -ra words < <(grep -oE '^[a-z]+( [a-z]+)*' <<<"$line")
			help=$("build/${words[0]}" "${words[@]:1}" --help)
			contains "$help" "^Usage: ${words[*]} "
			for option in $(grep -oE -- '--[a-z][a-z-]*' <<<"$line" || true); do
				contains "$help" " $option([= ]|\$)"
			done
		done <"$file"
	done
}

# Prints each public call, and whether the paragraph that declares it starts with a comment.
public_calls() {
	local header

	for header in libshim/include/ringway/*.h; do
		[[ $header != *_inline.h ]] || continue
		awk -v RS= -F '\n' '{
			for (i = 1; i <= NF; i++)
				if ($i ~ /^[A-Za-z]/ && match($i, /ringway_[a-z0-9_]+\(/))
					print substr($i, RSTART, RLENGTH - 1), /^\/\*/ ? "commented" : "bare"
		}' "$header"
	done
}

# The inline calls' own headers declare what only they call.
test_the_public_calls_are_all_that_the_library_exports() {
	equal "$(nm -D --defined-only build/libringway.so | sed -nE 's/.* T ([a-z0-9_]+).*/\1/p' |
		grep -vxFf <(public_calls | cut -d ' ' -f 1) |
		grep -vxFf <(grep -ohE 'ringway_[a-z0-9_]+' libshim/include/ringway/*_inline.h) | xargs)" ''
}

test_each_public_call_has_a_comment() {
	equal "$(public_calls | sed -n 's/ bare$//p' | xargs)" ''
}

calls_in_the_manual() {
	grep -ohE 'ringway_[a-z0-9_]+\(' "${pages[@]}" | tr -d '(' | sort -u
}

test_each_public_call_is_in_the_manual() {
	equal "$(comm -23 <(public_calls | cut -d ' ' -f 1 | sort -u) <(calls_in_the_manual) | xargs)" ''
}

test_each_call_in_the_manual_exists() {
	equal "$(comm -13 <(grep -rohE 'ringway_[a-z0-9_]+\(' libshim/include kmod | tr -d '(' | sort -u) \
		<(calls_in_the_manual) | xargs)" ''
}

# Prints a static lock's name, and STRUCT.FIELD for the others.
locks() {
	find kmod -name '*.[ch]' -exec awk '
		/^struct [a-z_]+ \{/ { owner = $2 }
		/^\t(struct (mutex|rw_semaphore)|(raw_)?spinlock_t|rwlock_t) [a-z_]+;/ { print owner "." $NF }
		/(DEFINE_(MUTEX|SPINLOCK|RWLOCK)|DECLARE_RWSEM)\(/ { sub(/.*\(/, ""); print }' {} + | tr -d ');' | sort -u
}

test_the_locking_order_has_every_lock() {
	# shellcheck disable=SC2016
	diff <(locks) <(sed -nE '/^## Locking/,/^## /s/^\| [0-9]+ \| `([a-z_.]+)`.*/\1/p' docs/architecture.md | sort -u)
}

# headings PAGE: prints the anchor of each.
headings() {
	sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

test_each_link_leads_somewhere() {
	local page file anchor

	for page in "${pages[@]}"; do
		while IFS='#' read -r file anchor; do
			file=$(dirname "$page")/${file:-${page##*/}}
			[ -e "$file" ] || fail "$page links to $file, which is not there"
			[ -z "$anchor" ] || contains "$(headings "$file")" "^$anchor\$"
		done < <(grep -oP '\]\(\K[^): ]+(?=\))' "$page" || true)
	done
}
