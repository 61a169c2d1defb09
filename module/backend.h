/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A back end knows one vendor's CPUID leaves and register layout. It describes
 * registers; saving, writing, checking and restoring them is pmu.c's job.
 */
#ifndef RAWPMU_BACKEND_H
#define RAWPMU_BACKEND_H

#include <linux/bug.h>
#include <rawpmu.h>

struct rawpmu_msr_list {
	unsigned int count;
	struct rawpmu_register entries[RAWPMU_MAX_REGISTERS];
};

static inline void rawpmu_msr_list_add(struct rawpmu_msr_list *list, u32 msr,
				       u64 value)
{
	if (WARN_ON_ONCE(list->count == RAWPMU_MAX_REGISTERS))
		return;
	list->entries[list->count++] =
		(struct rawpmu_register){ .msr = msr, .value = value };
}

/* One CPU's PMU. A register that it lacks is 0. */
struct rawpmu_caps {
	struct rawpmu_info info;
	u32 gate_msr; /* the global control */
	u32 overflow_msr;
	u32 overflow_clear_msr;
	u64 frozen_bit; /* in overflow_msr: no counter runs */
	u32 sampling_msr; /* not 0 in it, and counters get reloaded */
	u32 smi_count_msr;
	u32 prefetch_msr;
	u32 prefetch_bits; /* those that disable a prefetcher on some model */
	u32 general_counter_msr; /* the first, as wide as it can be written */
};

/* A counter set, in terms of registers. */
struct rawpmu_program {
	/* Every control, those of idle counters too, in the order to write. */
	struct rawpmu_msr_list controls;
	u64 gate_mask;
	u32 prefetchers_off;
	unsigned int counter_count;
	u32 counter_msrs[RAWPMU_MAX_COUNTERS];
	u32 rdpmc_indexes[RAWPMU_MAX_COUNTERS];
};

struct rawpmu_backend {
	/* The first select and counter, as perf's reservation knows them. */
	u32 reserve_select_msr;
	u32 reserve_counter_msr;

	/* Runs on the CPU. Returns false if it has no PMU of this kind. */
	bool (*discover)(struct rawpmu_caps *caps);
	/* Validates `set`, and corrects its configs to what gets programmed. */
	int (*encode)(const struct rawpmu_caps *caps,
		      struct rawpmu_counter_set *set,
		      struct rawpmu_program *program, struct rawpmu_head *head);
	/* The control and status registers; some may turn out to be absent. */
	void (*list_registers)(const struct rawpmu_caps *caps,
			       struct rawpmu_msr_list *list);
	bool (*shows_other_user)(const struct rawpmu_caps *caps,
				 const struct rawpmu_register *control);
	/* Could a write to this register change a count? */
	bool (*affects_counts)(u32 msr);
};

extern const struct rawpmu_backend rawpmu_intel_backend;

#endif
