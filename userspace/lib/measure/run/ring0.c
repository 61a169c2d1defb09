// SPDX-License-Identifier: MIT
/* Samples through the module. */
#include "sampler.h"

#include <errno.h>
#include <sys/mman.h>

#include "fault.h"
#include "lib/base/error.h"
#include "lib/device/device.h"

/* Staying on the measured CPU between calls keeps the CPU awake and its clock up. */
static enum rawpmu_status launch(struct rawpmu_sampler *sampler,
				 struct rawpmu_error *error)
{
	return rawpmu_cpus_pin(sampler->part->cpu.cpu, error);
}

static void unmap(struct rawpmu_sampler *sampler)
{
	if (sampler->slots)
		munmap((void *)sampler->slots, sampler->slots_size);
	sampler->slots = NULL;
}

static enum rawpmu_status prepare(struct rawpmu_sampler *sampler,
				  struct rawpmu_error *error)
{
	const int device = sampler->job->device;
	void *slots;

	unmap(sampler);
	if (!sampler->job->request.probe)
		sampler->run.head.flags |= RAWPMU_PREPARE_LIFT_IBRS;
	if (rawpmu_device_call(device, RAWPMU_IOC_PREPARE, &sampler->run.head,
			       error))
		return error->status;
	sampler->job->result->lifted = sampler->run.lifted;
	slots = mmap(NULL, sampler->run.buffer_size, PROT_READ, MAP_SHARED,
		     device, 0);
	if (slots == MAP_FAILED)
		return rawpmu_fail(error, "cannot map the samples: %m");
	sampler->slots = slots;
	sampler->slots_size = sampler->run.buffer_size;
	return RAWPMU_OK;
}

static enum rawpmu_status sample(struct rawpmu_sampler *sampler,
				 struct rawpmu_sampling *sampling,
				 struct rawpmu_error *error)
{
	struct rawpmu_accident accident = { .image_size =
						    sampler->build->text.size };

	if (!rawpmu_device_call(sampler->job->device, RAWPMU_IOC_SAMPLE,
				&sampling->head, error) ||
	    errno == EINTR)
		return RAWPMU_OK;
	if (sampling->head.reason == RAWPMU_REASON_TIMEOUT)
		accident.timeout_ms = sampling->timeout_ms;
	else if (sampling->head.reason != RAWPMU_REASON_FAULT)
		return error->status;
	accident.fault = sampling->fault;
	rawpmu_linked_name(sampler->build, accident.fault.ip, accident.function,
			   sizeof(accident.function));
	return rawpmu_explain_accident(&accident, error);
}

const struct rawpmu_engine rawpmu_ring0_engine = { launch, prepare, sample,
						   unmap };
