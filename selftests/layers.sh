#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: layers.sh TABLE FILE...
# Fails if a file includes from a folder that the table does not allow it, if a file is in
# no folder of the table, or if files include each other in a circle. For circles, a source
# file and its header count as one.
set -euo pipefail

table=$1
shift

# Prints each violation to standard error, and each include as a pair for tsort.
read -r -d '' program <<-'AWK' || true
	function parent(path) { return sub(/\/[^\/]*$/, "", path) ? path : "" }
	function stem(path) { sub(/\.[^.\/]*$/, "", path); return path }
	function complain(text) { print text >"/dev/stderr"; failed = 1 }

	function layer_of(path) {
		while (path != "" && !(path in allowed))
			path = parent(path)
		return path
	}

	function reaches(from, to,    names, count, i, name) {
		if (from == to)
			return 1
		count = split(allowed[from], names)
		for (i = 1; i <= count; i++) {
			name = names[i] in allowed ? names[i] : parent(from) "/" names[i]
			if (name in allowed && reaches(name, to))
				return 1
		}
		return 0
	}

	# Looks beside the file first, as the compiler does, and then in each folder above.
	function resolve(name,    folder, path) {
		for (folder = parent(FILENAME); ; folder = parent(folder)) {
			path = folder == "" ? name : folder "/" name
			while (sub(/[^\/.]+\/\.\.\//, "", path))
				continue
			if (path in files)
				return path
			if (folder == "")
				return ""
		}
	}

	BEGIN { for (i = 2; i < ARGC; i++) files[ARGV[i]] }
	FILENAME == ARGV[1] {
		if ($0 !~ /^#/ && NF) { folder = $1; $1 = ""; allowed[folder] = $0 }
		next
	}
	FNR == 1 && (from = layer_of(FILENAME)) == "" {
		complain(FILENAME ": is in no folder of " ARGV[1])
	}
	from != "" && /^[ \t]*#[ \t]*include[ \t]*["<]/ {
		split($0, words, /["<>]/)
		target = resolve(words[2])
		if (target == "" || (/</ && parent(target) == parent(FILENAME)))
			next
		if (!reaches(from, layer_of(target)))
			complain(FILENAME ":" FNR ": " from " may not include " target)
		print stem(FILENAME), stem(target)
	}
	END { exit failed }
AWK

awk "$program" "$table" "$@" | tsort >/dev/null
