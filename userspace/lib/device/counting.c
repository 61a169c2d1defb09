// SPDX-License-Identifier: MIT
#include "counting.h"

#include "device.h"

enum rawpmu_status rawpmu_counting_start(int device, uint32_t cpu,
					 struct rawpmu_pass *pass,
					 struct rawpmu_error *error)
{
	struct rawpmu_start start = { .head.size = sizeof(start),
				      .cpus = (uintptr_t)&cpu,
				      .cpu_count = 1,
				      .set = pass->set };

	if (pass->kernel_counter.config)
		start.set.counters[start.set.count++] = pass->kernel_counter;
	if (rawpmu_device_call(device, RAWPMU_IOC_START, &start.head, error))
		return error->status;
	memcpy(pass->set.counters, start.set.counters,
	       pass->set.count * sizeof(*pass->set.counters));
	return RAWPMU_OK;
}

enum rawpmu_status rawpmu_counting_read(int device, unsigned long request,
					uint32_t cpu,
					struct rawpmu_snapshot *snapshot,
					struct rawpmu_error *error)
{
	struct rawpmu_read read = { .head.size = sizeof(read),
				    .cpus = (uintptr_t)&cpu,
				    .cpu_count = 1,
				    .snapshots = (uintptr_t)snapshot };

	*snapshot = (struct rawpmu_snapshot){};
	return rawpmu_device_call(device, request, &read.head, error);
}

enum rawpmu_status rawpmu_registers_read(int device, uint32_t cpu,
					 struct rawpmu_registers *registers,
					 struct rawpmu_error *error)
{
	*registers = (struct rawpmu_registers){ .head.size = sizeof(*registers),
						.cpu = cpu };
	return rawpmu_device_call(device, RAWPMU_IOC_REGISTERS,
				  &registers->head, error);
}
