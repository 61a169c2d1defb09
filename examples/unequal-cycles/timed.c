// SPDX-License-Identifier: MIT
/* Marks a region for `rawpmu record`, in place of hand-written RDPMC. */
#include <rawpmu_region.h>

void loop(void);

RAWPMU_REGION(loop);

int main(int argc, char **argv)
{
	long times = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;

	for (long i = 0; i < times; i++) {
		RAWPMU_BEGIN(loop);
		loop();
		RAWPMU_END(loop);
	}
	return 0;
}
