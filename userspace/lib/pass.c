// SPDX-License-Identifier: MIT
/*
 * A pass goes in rounds of baseline, body and clock. Taking turns lets all
 * three drift together, and leaves a usable result when a run is cut short.
 */
#include "pass.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
#include "fault.h"

#define MIN_ROUNDS 4
#define MAX_ROUNDS 16
/* Only the baseline's median is used, and that settles early. */
#define FEW_BASELINE_SAMPLES 100
#define MOST_BASELINE_SAMPLES 1000
#define SAMPLES_PER_BASELINE_SAMPLE 10
/* After another routine has had the caches and the predictors. */
#define REWARM_SAMPLES 2
#define BUFFER_SLOTS 4096
#define SLICE_MS 100
#define CLOCK_SPIN_US 120
/* A routine's harness is smaller than this. */
#define HARNESS_SIZE 2048

struct __attribute__((packed)) clock_spin {
	char start[9];
	uint32_t ticks;
	char repeat[2];
};

static const struct clock_spin clock_spin_template = {
	.start = "\x0f\x31" /* rdtsc */
		 "\x89\xc3" /* mov ebx, eax */
		 "\x0f\x31" /* 1: rdtsc */
		 "\x29\xd8" /* sub eax, ebx */
		 "\x3d", /* cmp eax, ticks */
	.repeat = "\x72\xf5", /* jb 1b */
};

struct pass {
	struct rawpmu_job *job;
	size_t index;
	int device;
	struct rawpmu_prepare run;
	const char *buffer;
};

static uint32_t rounds_of(const struct rawpmu_job *job)
{
	uint32_t samples = job->request->samples;

	return MIN(MAX(MIN(samples, MIN_ROUNDS), samples / BUFFER_SLOTS),
		   MAX_ROUNDS);
}

static uint32_t samples_of(const struct rawpmu_job *job, enum rawpmu_role role)
{
	uint32_t samples = job->request->samples;
	uint32_t few = MIN(samples, FEW_BASELINE_SAMPLES);

	if (role == RAWPMU_ROLE_BODY)
		return samples;
	if (role == RAWPMU_ROLE_CLOCK)
		return rounds_of(job);
	if (role == rawpmu_baseline_role(job->result))
		return MIN(MAX(few, samples / SAMPLES_PER_BASELINE_SAMPLE),
			   MOST_BASELINE_SAMPLES);
	return role == RAWPMU_ROLE_EMPTY ? few : 0;
}

static enum rawpmu_status check_code_size(const struct rawpmu_job *job,
					  struct rawpmu_error *error)
{
	const struct rawpmu_result *result = job->result;
	bool doubled = result->baseline == RAWPMU_BASELINE_DOUBLE;
	uint64_t per_unroll = (doubled ? 3 : 1) * job->body.size;
	uint64_t fixed = (doubled ? 3 : 2) * job->init.size +
			 (uint64_t)RAWPMU_ROLE_INTERVAL * HARNESS_SIZE;
	uint32_t arena = result->parts->cpu.arena_size;

	if (fixed + per_unroll * result->unroll <= arena)
		return RAWPMU_OK;
	if (!per_unroll || fixed + per_unroll > arena)
		return rawpmu_bad_input(
			error,
			"the code is too large for the arena of %u KiB, even with --unroll 1; shorten it, or build the module with a larger RAWPMU_ARENA_KB",
			arena / 1024);
	return rawpmu_bad_input(
		error,
		"the code is too large for the arena of %u KiB: --unroll %u takes %lu KiB%s; use at most --unroll %lu, and --loop for more",
		arena / 1024, result->unroll,
		howmany(fixed + per_unroll * result->unroll, 1024),
		doubled ? " with its baseline" : "",
		(arena - fixed) / per_unroll);
}

enum rawpmu_status rawpmu_passes_reserve(struct rawpmu_job *job,
					 struct rawpmu_error *error)
{
	uint64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	struct rawpmu_result *result = job->result;
	uint64_t needed = 0;

	if (check_code_size(job, error))
		return error->status;
	result->parts->passes = calloc(result->parts->plan.pass_count,
				       sizeof(*result->parts->passes));
	if (!result->parts->passes)
		return rawpmu_no_memory(error);

	for (size_t i = 0; i < result->parts->plan.pass_count; i++) {
		size_t size =
			sizeof(struct rawpmu_sample) +
			result->parts->plan.passes[i].set.count * sizeof(__u64);

		for (int role = 0; role < RAWPMU_ROLES; role++) {
			struct rawpmu_series *series =
				&result->parts->passes[i].series[role];
			size_t bytes = MAX(samples_of(job, role), 1) * size;

			/* malloc() would promise it, and the OOM killer come. */
			needed += bytes;
			series->sample_size = size;
			series->samples =
				needed < memory / 4 * 3 ? malloc(bytes) : NULL;
			if (!series->samples)
				return rawpmu_fail(
					error,
					"the samples would not fit in memory; take fewer samples or fewer events");
		}
	}
	return RAWPMU_OK;
}

static enum rawpmu_status prepare(struct pass *pass, struct rawpmu_error *error)
{
	struct rawpmu_result *result = pass->job->result;
	struct rawpmu_routine *routines = pass->run.routines;
	struct clock_spin spin = clock_spin_template;
	const struct rawpmu_routine empty = {
		.init = (uintptr_t)pass->job->init.data,
		.init_size = pass->job->init.size,
		.body = (uintptr_t)pass->job->body.data,
		.body_size = pass->job->body.size,
	};

	pass->run = (struct rawpmu_prepare){
		.head.size = sizeof(pass->run),
		.cpu = result->parts->cpu.cpu,
		.window = pass->job->request->window,
		.capacity = MIN(pass->job->request->samples, BUFFER_SLOTS),
		.routine_count = RAWPMU_ROLE_HALF,
		.set = result->parts->plan.passes[pass->index].set,
	};
	routines[RAWPMU_ROLE_EMPTY] = empty;
	routines[RAWPMU_ROLE_BODY] = empty;
	routines[RAWPMU_ROLE_BODY].copies = result->unroll;
	routines[RAWPMU_ROLE_BODY].loops = result->loop;
	if (result->baseline == RAWPMU_BASELINE_DOUBLE) {
		routines[pass->run.routine_count++] =
			routines[RAWPMU_ROLE_BODY];
		routines[RAWPMU_ROLE_BODY].copies *= 2;
	}
	spin.ticks = result->parts->cpu.tsc_khz / 1000 * CLOCK_SPIN_US;
	routines[RAWPMU_ROLE_CLOCK] = (struct rawpmu_routine){
		.body = (uintptr_t)&spin,
		.body_size = sizeof(spin),
		.copies = 1,
	};

	if (rawpmu_device_call(pass->device, RAWPMU_IOC_PREPARE,
			       &pass->run.head, error))
		return error->status;
	result->window = pass->run.window;
	result->parts->plan.passes[pass->index].set = pass->run.set;
	return RAWPMU_OK;
}

static void report_progress(const struct pass *pass)
{
	const struct rawpmu_request *request = pass->job->request;
	struct rawpmu_result *result = pass->job->result;
	uint64_t done = pass->index * request->samples +
			result->parts->passes[pass->index]
				.series[RAWPMU_ROLE_BODY]
				.count;

	if (request->progress &&
	    !request->progress(request->context, done,
			       result->parts->plan.pass_count *
				       request->samples))
		result->interrupted = true;
}

/* Extends the role's series to `target` samples. */
static enum rawpmu_status collect(const struct pass *pass,
				  enum rawpmu_role role, size_t target,
				  uint32_t warmup, struct rawpmu_error *error)
{
	struct rawpmu_result *result = pass->job->result;
	struct rawpmu_series *series =
		&result->parts->passes[pass->index].series[role];
	struct rawpmu_sampling sampling = {
		.head.size = sizeof(sampling),
		.routine = role,
		.warmup = warmup,
		.timeout_ms = pass->job->request->timeout_ms,
		.slice_ms = SLICE_MS,
	};

	while (series->count < target && !result->interrupted) {
		sampling.first = 0;
		sampling.count =
			MIN(target - series->count, pass->run.capacity);
		if (rawpmu_device_call(pass->device, RAWPMU_IOC_SAMPLE,
				       &sampling.head, error) &&
		    errno != EINTR) {
			if (sampling.head.reason == RAWPMU_REASON_FAULT ||
			    sampling.head.reason == RAWPMU_REASON_TIMEOUT)
				return rawpmu_explain_fault(&sampling, error);
			return error->status;
		}
		memcpy(series->samples + series->count * series->sample_size,
		       pass->buffer, sampling.first * series->sample_size);
		series->count += sampling.first;
		report_progress(pass);
	}
	return RAWPMU_OK;
}

static enum rawpmu_status run_rounds(const struct pass *pass,
				     struct rawpmu_error *error)
{
	static const enum rawpmu_role order[] = { RAWPMU_ROLE_EMPTY,
						  RAWPMU_ROLE_HALF,
						  RAWPMU_ROLE_BODY,
						  RAWPMU_ROLE_CLOCK };
	uint32_t warmup = pass->job->request->warmup;
	uint32_t rounds = rounds_of(pass->job);

	for (uint64_t round = 1; round <= rounds; round++) {
		for (int i = 0; i < RAWPMU_ROLE_INTERVAL; i++) {
			enum rawpmu_role role = order[i];

			if (collect(pass, role,
				    samples_of(pass->job, role) * round /
					    rounds,
				    role == RAWPMU_ROLE_CLOCK ? 0 : warmup,
				    error))
				return error->status;
		}
		warmup = MIN(warmup, REWARM_SAMPLES);
	}
	return RAWPMU_OK;
}

static enum rawpmu_status run_pass(struct pass *pass,
				   struct rawpmu_error *error)
{
	enum rawpmu_status status = prepare(pass, error);
	void *buffer;

	if (status)
		return status;
	buffer = mmap(NULL, pass->run.buffer_size, PROT_READ, MAP_SHARED,
		      pass->device, 0);
	if (buffer == MAP_FAILED)
		return rawpmu_fail(error, "cannot map the samples: %m");
	pass->buffer = buffer;
	status = run_rounds(pass, error);
	munmap(buffer, pass->run.buffer_size);
	return status;
}

enum rawpmu_status rawpmu_passes_run(struct rawpmu_job *job, int device,
				     struct rawpmu_error *error)
{
	struct rawpmu_result *result = job->result;
	struct pass pass = { .job = job, .device = device };
	struct rawpmu_registers registers = { .head.size = sizeof(registers),
					      .cpu = result->parts->cpu.cpu };

	for (; pass.index < result->parts->plan.pass_count &&
	       !result->interrupted;
	     pass.index++)
		if (run_pass(&pass, error))
			return error->status;
	if (rawpmu_device_call(device, RAWPMU_IOC_REGISTERS, &registers.head,
			       error))
		return error->status;
	result->parts->foreign_writes = registers.foreign_writes;
	result->parts->foreign_msr = registers.foreign_msr;
	return RAWPMU_OK;
}
