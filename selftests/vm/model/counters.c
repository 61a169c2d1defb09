// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns tallies into counts. Counters are lazy: they catch up when somebody looks. */
#include "model.h"

#define EVENT_CYCLES 0x003c
#define EVENT_REF_TICKS 0x013c
#define EVENT_INSTRUCTIONS 0x00c0
#define EVENT_BRANCHES 0x00c4
#define EVENT_LOADS 0x81d0
#define EVENT_STORES 0x82d0
#define EVENT_OFFCORE_0 0x01b7
#define EVENT_OFFCORE_1 0x01bb
#define EVENT_FRONTEND 0x01c6
#define EVENT_LOAD_LATENCY 0x01cd

enum {
	FIXED_INSTRUCTIONS,
	FIXED_CYCLES,
	FIXED_REF_CYCLES,
	FIXED_SLOTS
};

/* How a running counter is set up: what it adds for each tally, cycle and reference tick. */
struct setup {
	bool in_ring[MODEL_RINGS];
	bool interrupt;
	unsigned int per_tally[MODEL_TALLIES];
	unsigned int per_cycle, per_tick;
};

static uint64_t extra_value(const struct model_cpu *cpu, uint16_t event)
{
	switch (event) {
	case EVENT_OFFCORE_0:
		return cpu->plain[OFFCORE_0];
	case EVENT_OFFCORE_1:
		return cpu->plain[OFFCORE_1];
	case EVENT_FRONTEND:
		return cpu->plain[FRONTEND];
	case EVENT_LOAD_LATENCY:
		return cpu->plain[LOAD_LATENCY];
	default:
		return 0;
	}
}

static struct setup general_setup(const struct model_cpu *cpu,
				  unsigned int index)
{
	uint64_t select = cpu->select[index];
	struct setup setup = {};

	if (!(select & SELECT_ENABLE) || !(uint8_t)select ||
	    !pmu_type_allows(cpu->type, select, index))
		return setup;
	setup.in_ring[MODEL_KERNEL] = select & SELECT_KERNEL;
	setup.in_ring[MODEL_USER] = select & SELECT_USER;
	setup.interrupt = select & SELECT_INTERRUPT;

	switch (select & MODEL_EVENT_BITS) {
	case EVENT_CYCLES:
		setup.per_cycle = 1;
		break;
	case EVENT_REF_TICKS:
		setup.per_tick = 1;
		break;
	case EVENT_INSTRUCTIONS:
		setup.per_tally[MODEL_INSTRUCTIONS] = 1;
		break;
	case EVENT_BRANCHES:
		setup.per_tally[MODEL_BRANCHES] = 1;
		break;
	case EVENT_LOADS:
		setup.per_tally[MODEL_LOADS] = 1;
		break;
	case EVENT_STORES:
		setup.per_tally[MODEL_STORES] = 1;
		break;
	default:
		setup.per_tally[MODEL_INSTRUCTIONS] =
			model_unmodelled_rate(select, extra_value(cpu, select));
	}
	return setup;
}

static struct setup fixed_setup(const struct model_cpu *cpu, unsigned int index)
{
	unsigned int field = cpu->fixed_control >> (index * FIXED_FIELD_BITS);
	struct setup setup = {
		.in_ring[MODEL_KERNEL] = field & FIXED_KERNEL,
		.in_ring[MODEL_USER] = field & FIXED_USER,
		.interrupt = field & FIXED_INTERRUPT,
	};

	switch (index) {
	case FIXED_INSTRUCTIONS:
		setup.per_tally[MODEL_INSTRUCTIONS] = 1;
		break;
	case FIXED_CYCLES:
		setup.per_cycle = 1;
		break;
	case FIXED_REF_CYCLES:
		setup.per_tick = MODEL_REF_CYCLES_PER_TICK;
		break;
	case FIXED_SLOTS:
		setup.per_cycle = MODEL_SLOTS_PER_CYCLE;
		break;
	}
	return setup;
}

static struct setup counter_setup(const struct model_cpu *cpu,
				  unsigned int counter)
{
	struct setup setup = counter < FIRST_FIXED ?
				     general_setup(cpu, counter) :
				     fixed_setup(cpu, counter - FIRST_FIXED);

	if (cpu->miscount & BIT_ULL(counter))
		setup.per_tally[MODEL_INSTRUCTIONS]++;
	return setup;
}

/* What the counter would hold had it run since power-on. */
static uint64_t total(const struct setup *setup, const uint64_t *tallies)
{
	uint64_t count = 0, cycles = 0;

	for (int tally = 0; tally < MODEL_TALLIES; tally++) {
		count += tallies[tally] * setup->per_tally[tally];
		cycles += tallies[tally] * model_cycle_cost(tally);
	}
	return count + cycles * setup->per_cycle +
	       cycles / MODEL_CYCLES_PER_TICK * setup->per_tick;
}

static void advance(struct model_cpu *cpu, int ring, const uint64_t *from,
		    const uint64_t *to)
{
	for (uint64_t enabled = cpu->global_control; enabled;
	     enabled &= enabled - 1) {
		unsigned int counter = ctz64(enabled);
		struct setup setup = counter_setup(cpu, counter);
		uint64_t value;

		if (!setup.in_ring[ring])
			continue;
		value = cpu->counter[counter] + total(&setup, to) -
			total(&setup, from);
		cpu->counter[counter] = extract64(value, 0, cpu->type->width);
		if (value == cpu->counter[counter])
			continue;
		cpu->global_status |= BIT_ULL(counter);
		if (setup.interrupt)
			raise_overflow_interrupt(cpu);
	}
}

void counters_update(struct model_cpu *cpu)
{
	for (int ring = 0; ring < MODEL_RINGS; ring++) {
		const uint64_t *tallies = cpu->env->model_tally[ring];

		if (!memcmp(cpu->counted[ring], tallies,
			    sizeof(cpu->counted[ring])))
			continue;
		advance(cpu, ring, cpu->counted[ring], tallies);
		memcpy(cpu->counted[ring], tallies, sizeof(cpu->counted[ring]));
	}
}

void counters_take_smi(struct model_cpu *cpu)
{
	static const uint64_t handler[MODEL_TALLIES] = {
		[MODEL_INSTRUCTIONS] = MODEL_SMM_INSTRUCTIONS,
	};
	static const uint64_t nothing[MODEL_TALLIES];

	counters_update(cpu);
	cpu->env->msr_smi_count++;
	if (cpu->debugctl & DEBUGCTL_FREEZE_IN_SMM)
		cpu->global_control = pmu_type_counters(cpu->type);
	else
		advance(cpu, MODEL_KERNEL, nothing, handler);
}

/* A low estimate: it assumes that each instruction adds to every tally. */
uint64_t counters_instructions_to_interrupt(const struct model_cpu *cpu)
{
	uint64_t worst[MODEL_TALLIES], soonest = MODEL_NEVER;

	for (int tally = 0; tally < MODEL_TALLIES; tally++)
		worst[tally] = 1;
	for (uint64_t enabled = cpu->global_control; enabled;
	     enabled &= enabled - 1) {
		unsigned int counter = ctz64(enabled);
		struct setup setup = counter_setup(cpu, counter);
		uint64_t room =
			BIT_ULL(cpu->type->width) - cpu->counter[counter];

		if (setup.interrupt &&
		    (setup.in_ring[MODEL_KERNEL] || setup.in_ring[MODEL_USER]))
			soonest = MIN(soonest, room / total(&setup, worst));
	}
	return soonest;
}
