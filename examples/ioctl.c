// SPDX-License-Identifier: MIT
/* Counts the instructions of a snippet, with the module's header alone. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <rawpmu.h>

int main(void)
{
	struct rawpmu_claim claim = { .head.size = sizeof(claim) };
	struct rawpmu_prepare run = { .head.size = sizeof(run), .capacity = 1 };
	int fd = open(RAWPMU_DEVICE, O_RDONLY);
	struct rawpmu_sample *sample;
	double counts[2];

	if (fd < 0 || ioctl(fd, RAWPMU_IOC_CLAIM, &claim))
		err(1,
		    "no claim (needs root, and sysctl kernel.nmi_watchdog=0)");
	run.set.count = 1; /* event 0xc0 is instructions, on Intel and AMD */
	run.set.counters[0].kind = RAWPMU_COUNTER_GENERAL;
	run.set.counters[0].config = 0xc0 | RAWPMU_SELECT_KERNEL;
	run.routine_count = 2; /* 100 and 200 copies of add rax, rbx */
	for (int i = 0; i < 2; i++) {
		run.routines[i].body = (unsigned long)"\x48\x01\xd8";
		run.routines[i].body_size = 3;
		run.routines[i].copies = 100 * (i + 1);
	}
	if (ioctl(fd, RAWPMU_IOC_PREPARE, &run))
		err(1, "PREPARE: reason %u", run.head.reason);
	sample = mmap(NULL, run.buffer_size, PROT_READ, MAP_SHARED, fd, 0);
	for (int i = 0; i < 2; i++) {
		struct rawpmu_sampling one = { .routine = i, .count = 1 };

		one.head.size = sizeof(one);
		if (sample == MAP_FAILED ||
		    ioctl(fd, RAWPMU_IOC_SAMPLE, &one) ||
		    (sample->flags & RAWPMU_SAMPLE_VOID))
			errx(1, "no valid sample: reason %u", one.head.reason);
		counts[i] = (double)sample->counts[0];
	}
	printf("%.2f instructions a copy\n", (counts[1] - counts[0]) / 100);
}
