# SPDX-License-Identifier: MIT
#
# Usage: awk -f skips.awk LIST LOGS/MACHINE/FOLDER/PROGRAM.tap...
# Prints a TAP failure for each test that was skipped on every machine and is not in
# the list, and for each line of the list that is no longer true.

function fail(test, text) {
	print "not ok 0 " test ": " text
}

FILENAME == ARGV[1] {
	if (/^#/ || !NF)
		next
	if (NF < 4)
		fail($1 " " $2, "its line in " FILENAME " needs a machine and a reason")
	runs_on[$1 " " $2] = $3
	next
}

FNR == 1 {
	n = split(FILENAME, path, "/")
	machine = path[n - 2]
	program = path[n - 1] "/" path[n]
	sub(/\.tap$/, "", program)
	ran[program] = ran[program, machine] = 1
}

/^(not )?ok / {
	test = program " " ($1 == "ok" ? $3 : $4)
	seen[test] = 1
	if (!/# SKIP/) {
		ran_on[test] = machine
		executed[test, machine] = 1
	}
}

function check_listed(test, machine,    words, unused) {
	split(test, words, " ")
	if (!(test in seen)) {
		if (words[1] in ran || (getline unused <("selftests/" words[1])) < 0)
			fail(test, "there is no such test; remove it from " ARGV[1])
	} else if ((words[1], machine) in ran) {
		if (!((test, machine) in executed))
			fail(test, "skipped on " machine ", where " ARGV[1] " says that it runs")
	} else if (test in ran_on) {
		fail(test, "it ran on " ran_on[test] "; correct or remove its line in " ARGV[1])
	}
}

END {
	for (test in seen)
		if (!(test in ran_on) && !(test in runs_on))
			fail(test, "skipped on every machine, and " ARGV[1] " gives no reason")
	for (test in runs_on)
		check_listed(test, runs_on[test])
}
