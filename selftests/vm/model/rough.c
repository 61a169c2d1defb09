// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The rough mode of model_control.h. Like the counters it is lazy: each RDMSR,
 * WRMSR and RDPMC charges for the stretch of code since the one before.
 */
#include "model.h"

#include "qemu/timer.h"

#define WAKING_EXTRA_CYCLES 3
/* Fewer than this, and the time has passed because the host ran something else. */
#define INSTRUCTIONS_TO_FALL_ASLEEP 5000

static uint64_t now_ns(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static unsigned int between(struct rough *rough, unsigned int least,
			    unsigned int most)
{
	return g_rand_int_range(rough->random, least, most + 1);
}

void rough_seed(struct model_cpu *cpu, uint32_t seed)
{
	struct rough *rough = &cpu->rough;

	if (rough->random)
		g_rand_free(rough->random);
	*rough = (struct rough){
		.random = seed ? g_rand_new_with_seed(seed) : NULL,
		.time = now_ns(),
		.retired = retired_instructions(cpu),
	};
}

/* A stretch is known by the address at which it ends. */
static bool is_cold(struct rough *rough, const CPUX86State *env, int ring)
{
	if (ring == MODEL_KERNEL && (env->eflags & IF_MASK))
		memset(rough->warm, 0, sizeof(rough->warm));
	for (size_t i = 0; i < ARRAY_SIZE(rough->warm); i++)
		if (rough->warm[i] == env->eip)
			return false;
	rough->warm[rough->next_warm++ % ARRAY_SIZE(rough->warm)] = env->eip;
	return true;
}

/* The stretch's wide instructions are taken to be spread evenly over its time. */
static uint64_t waking_cycles(struct rough *rough, uint64_t now,
			      uint64_t retired)
{
	uint64_t wide = rough->wide_instructions, waking;

	if (!wide)
		return 0;
	if (rough->time - rough->wide_time >= MODEL_SLEEP_US * SCALE_US &&
	    rough->retired - rough->wide_retired >= INSTRUCTIONS_TO_FALL_ASLEEP)
		rough->awake_time =
			rough->time + between(rough,
					      MODEL_LEAST_WAKING_US * SCALE_US,
					      MODEL_MOST_WAKING_US * SCALE_US);
	rough->wide_instructions = 0;
	rough->wide_time = now;
	rough->wide_retired = retired;
	if (rough->awake_time <= rough->time)
		return 0;
	waking = MIN(rough->awake_time, now) - rough->time;
	return WAKING_EXTRA_CYCLES * wide * (waking + 1) /
	       (now - rough->time + 1);
}

void rough_charge(struct model_cpu *cpu, bool is_rdmsr)
{
	int ring = cpu->env->hflags & HF_CPL_MASK ? MODEL_USER : MODEL_KERNEL;
	struct rough *rough = &cpu->rough;
	uint64_t now, retired, cycles;

	if (!rough->random)
		return;
	now = now_ns();
	retired = retired_instructions(cpu);
	cycles = between(rough, 0, is_rdmsr ? 2 * cpu->ref_step : MODEL_JITTER);
	if (is_cold(rough, cpu->env, ring))
		cycles += between(rough, MODEL_COLD_CYCLES,
				  2 * MODEL_COLD_CYCLES);
	cycles += waking_cycles(rough, now, retired);
	cpu->env->model_tally[ring][MODEL_STALLS] += cycles;
	rough->time = now;
	rough->retired = retired;
}
