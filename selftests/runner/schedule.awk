# SPDX-License-Identifier: MIT
#
# Usage: awk -v cores=N -f schedule.awk TIMES PLAN
# Groups the plan's "MACHINE PROGRAM" lines into jobs, by the "SECONDS MACHINE PROGRAM"
# of earlier runs, and prints "SECONDS NAME MACHINE PROGRAM...". A machine with too much
# to do is booted several times, so that no core is idle at the end.

BEGIN {
	UNKNOWN_SECONDS = 15
	# A shorter job would not repay its boot.
	SHORTEST_JOB = 60
}

FILENAME == ARGV[1] {
	recorded[$2, $3] = elsewhere[$3] = $1
	next
}

{
	n = ++count[$1]
	program[$1, n] = $2
	seconds[$1, n] = ($1, $2) in recorded ? recorded[$1, $2] : \
		$2 in elsewhere ? elsewhere[$2] : UNKNOWN_SECONDS
	sum[$1] += seconds[$1, n]
	total += seconds[$1, n]
}

# Gives the longest program that is left to the job with the least to do.
function deal(machine, jobs,    i, longest, least) {
	for (i = 1; i <= count[machine]; i++)
		if (!((machine, i) in job_of) &&
		    (!longest || seconds[machine, i] > seconds[machine, longest]))
			longest = i
	for (i = least = 1; i <= jobs; i++)
		if (load[machine, i] < load[machine, least])
			least = i
	job_of[machine, longest] = least
	load[machine, least] += seconds[machine, longest]
}

# The programs keep the plan's order.
function print_job(machine, job, jobs,    i, list) {
	for (i = 1; i <= count[machine]; i++)
		if (job_of[machine, i] == job)
			list = list " " program[machine, i]
	if (list)
		printf "%d %s%s %s%s\n", load[machine, job], machine, \
			(jobs > 1 ? "+" job : ""), machine, list
}

END {
	limit = total / cores / 2
	if (limit < SHORTEST_JOB)
		limit = SHORTEST_JOB
	for (machine in count) {
		jobs = int(sum[machine] / limit) + 1
		for (i = 1; i <= count[machine]; i++)
			deal(machine, jobs)
		for (i = 1; i <= jobs; i++)
			print_job(machine, i, jobs)
	}
}
