// SPDX-License-Identifier: MIT
/* Counts the instructions of a snippet, with the module's header alone. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <rawpmu.h>

int main(void)
{
	static const uint8_t add_rax_rbx[] = { 0x48, 0x01, 0xd8 };
	struct rawpmu_claim claim = { .head.size = sizeof(claim) };
	struct rawpmu_prepare run = { .head.size = sizeof(run), .capacity = 2 };
	int fd = open(RAWPMU_DEVICE, O_RDONLY);
	const struct rawpmu_sample *half, *full;

	if (fd < 0 || ioctl(fd, RAWPMU_IOC_CLAIM, &claim))
		err(1,
		    claim.head.reason == RAWPMU_REASON_PERF_BUSY ?
			    "perf has the PMU; try 'sysctl kernel.nmi_watchdog=0'" :
			    RAWPMU_DEVICE);
	run.set.counters[run.set.count++] =
		(struct rawpmu_counter){ .kind = RAWPMU_COUNTER_FIXED,
					 .config = RAWPMU_FIXED_KERNEL };
	for (unsigned int copies = 100; copies <= 200; copies += 100)
		run.routines[run.routine_count++] =
			(struct rawpmu_routine){ .body = (uintptr_t)add_rax_rbx,
						 .body_size = 3,
						 .copies = copies };
	if (ioctl(fd, RAWPMU_IOC_PREPARE, &run))
		err(1, "PREPARE, reason %u", run.head.reason);
	for (unsigned int i = 0; i < 2; i++) {
		struct rawpmu_sampling one = { .head.size = sizeof(one),
					       .routine = i,
					       .warmup = 10,
					       .first = i,
					       .count = 1 };

		if (ioctl(fd, RAWPMU_IOC_SAMPLE, &one))
			err(1, "SAMPLE, reason %u", one.head.reason);
	}
	half = mmap(NULL, run.buffer_size, PROT_READ, MAP_SHARED, fd, 0);
	if (half == MAP_FAILED)
		err(1, "mmap");
	full = (const void *)((const char *)half + run.sample_size);
	if ((half->flags | full->flags) & RAWPMU_SAMPLE_VOID)
		errx(1, "a sample was disturbed; try again");
	printf("%.2f instructions per copy\n",
	       (double)(full->counts[0] - half->counts[0]) / 100);
	return 0;
}
