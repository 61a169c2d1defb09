// SPDX-License-Identifier: MIT
/* A request, from its checks to its result. All input is read before the claim. */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "claim.h"
#include "device.h"
#include "error.h"
#include "pass.h"

struct affinity {
	cpu_set_t sets[RAWPMU_MAX_CPUS / CPU_SETSIZE];
};

static enum rawpmu_status check_limits(const struct rawpmu_request *request,
				       struct rawpmu_error *error)
{
	const struct limit {
		const char *name;
		uint32_t value, min, max;
	} limits[] = {
		{ "-n", request->samples, 1, RAWPMU_MAX_SAMPLES },
		{ "--warmup", request->warmup, 0, RAWPMU_MAX_SAMPLES },
		{ "--unroll", request->unroll, 1, RAWPMU_MAX_COPIES / 2 },
		{ "--loop", request->loop, 0, RAWPMU_MAX_LOOPS },
		{ "--timeout, in ms,", request->timeout_ms,
		  RAWPMU_MIN_TIMEOUT_MS, RAWPMU_MAX_TIMEOUT_MS },
		{ "--window", request->window, 0, RAWPMU_WINDOW_RDPMC },
		{ "--baseline", request->baseline, 0, RAWPMU_BASELINE_EMPTY },
		{}
	};

	for (const struct limit *l = limits; l->name; l++)
		if (l->value < l->min || l->value > l->max)
			return rawpmu_bad_input(
				error, "%s must be from %u to %u, not %u",
				l->name, l->min, l->max, l->value);
	return RAWPMU_OK;
}

static enum rawpmu_status check_request(const struct rawpmu_request *request,
					struct rawpmu_error *error)
{
	const struct rawpmu_code *body = &request->body;

	if (request->size != sizeof(*request))
		return rawpmu_bad_input(
			error,
			"the request does not start from this library's RAWPMU_REQUEST_INIT");
	if (!body->assembly && !body->assembly_file && !body->binary_file)
		return rawpmu_bad_input(
			error,
			"nothing to measure; give --asm ASM, FILE.s or --code FILE.bin");
	return check_limits(request, error);
}

/* CPU 0 gets more than its share of interrupts and firmware. */
static int last_cpu(const struct affinity *allowed)
{
	int cpu = RAWPMU_MAX_CPUS - 1;

	while (cpu && !CPU_ISSET_S(cpu, sizeof(*allowed), allowed->sets))
		cpu--;
	return cpu;
}

static enum rawpmu_status describe_cpu(int cpu, struct rawpmu_info *info,
				       struct rawpmu_error *error)
{
	enum rawpmu_status status;
	int device;

	*info = (struct rawpmu_info){ .head.size = sizeof(*info), .cpu = cpu };
	status = rawpmu_device_open(&device, error);
	if (status)
		return status;
	status =
		rawpmu_device_call(device, RAWPMU_IOC_INFO, &info->head, error);
	close(device);
	return status;
}

/* Staying there between calls keeps the CPU awake and its clock up. */
static enum rawpmu_status pin(unsigned int cpu, struct rawpmu_error *error)
{
	struct affinity one = {};

	CPU_SET_S(cpu, sizeof(one), one.sets);
	if (sched_setaffinity(0, sizeof(one), one.sets))
		return rawpmu_fail(
			error,
			"cannot move to CPU %u (%m); is it outside this process's cpuset?",
			cpu);
	return RAWPMU_OK;
}

static enum rawpmu_status run_as_owner(struct rawpmu_job *job,
				       const struct affinity *allowed,
				       struct rawpmu_error *error)
{
	struct rawpmu_ownership ownership;
	enum rawpmu_status status =
		rawpmu_claim(&ownership, job->request, error);

	if (status)
		return status;
	job->result->state = ownership.state;
	status = pin(job->result->parts->cpu.cpu, error);
	if (!status)
		status = rawpmu_passes_run(job, ownership.device, error);
	sched_setaffinity(0, sizeof(*allowed), allowed->sets);
	if (!rawpmu_release(&ownership) && !status)
		status = rawpmu_result_warn(
			job->result, error,
			"the NMI watchdog is not back on yet; check 'sysctl kernel.nmi_watchdog'");
	return status;
}

static enum rawpmu_status run_job(struct rawpmu_job *job,
				  struct rawpmu_error *error)
{
	const struct rawpmu_request *request = job->request;
	const struct rawpmu_event_choice events = { .list = request->events,
						    .file = request->event_file,
						    .dir = request->event_dir };
	struct rawpmu_result *result = job->result;
	struct affinity allowed = {};

	if (sched_getaffinity(0, sizeof(allowed), allowed.sets))
		return rawpmu_fail(error, "cannot learn the allowed CPUs: %m");
	if (!rawpmu_result_add_part(result))
		return rawpmu_no_memory(error);
	result->launches = 1;
	result->unroll = request->unroll;
	result->loop = request->loop;
	result->baseline = request->baseline;
	if (result->baseline == RAWPMU_BASELINE_DEFAULT)
		result->baseline = request->unroll == 1 && !request->loop ?
					   RAWPMU_BASELINE_EMPTY :
					   RAWPMU_BASELINE_DOUBLE;

	if (rawpmu_code_load(&request->body, "--asm", &job->body, error) ||
	    rawpmu_code_load(&request->init, "--init", &job->init, error) ||
	    (!job->body.size &&
	     rawpmu_result_warn(result, error, "the snippet is empty")) ||
	    describe_cpu(request->cpu == RAWPMU_ANY_CPU ? last_cpu(&allowed) :
							  request->cpu,
			 &result->parts->cpu, error) ||
	    rawpmu_plan_make(&events, &result->parts->cpu, &result->parts->plan,
			     error) ||
	    rawpmu_passes_reserve(job, error) ||
	    run_as_owner(job, &allowed, error))
		return error->status;
	return rawpmu_result_finish(result, error);
}

enum rawpmu_status rawpmu_measure(const struct rawpmu_request *request,
				  struct rawpmu_result **result,
				  struct rawpmu_error *error)
{
	struct rawpmu_job job = { .request = request };
	enum rawpmu_status status = check_request(request, error);

	*result = NULL;
	if (status)
		return status;
	job.result = rawpmu_result_new();
	if (!job.result)
		return rawpmu_no_memory(error);
	status = run_job(&job, error);
	free(job.init.data);
	free(job.body.data);
	if (status)
		rawpmu_result_free(job.result);
	else
		*result = job.result;
	return status;
}
