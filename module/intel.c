// SPDX-License-Identifier: GPL-2.0-only
/* Intel's architectural performance monitoring, from version 2 on. */
#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <asm/cpufeature.h>
#include <asm/msr-index.h>
#include <asm/processor.h>

#include "backend.h"
#include "compat.h"
#include "msr.h"
#include "refusal.h"

#define PERFMON_LEAF 0xa
#define EAX_VERSION GENMASK(7, 0)
#define EAX_GENERAL_COUNT GENMASK(15, 8)
#define EAX_GENERAL_WIDTH GENMASK(23, 16)
#define EAX_KNOWN_EVENTS GENMASK(31, 24)
#define EDX_FIXED_COUNT GENMASK(4, 0)
#define EDX_FIXED_WIDTH GENMASK(12, 5)
#define EDX_NO_ANY_THREAD BIT(15)
#define CORE_TYPE_LEAF 0x1a

#define STATUS_COUNTERS_FROZEN BIT_ULL(59)
#define MSR_GLOBAL_STATUS_SET 0x391
#define PREFETCHER_DISABLE_BITS GENMASK(5, 0)
#define CAPABILITY_FULL_WIDTH_WRITES BIT_ULL(13)

/* As many as the architectural register addresses have room for. */
#define MAX_GENERAL 8U
#define MAX_FIXED 7U
#define FIRST_GATE_BIT_OF_FIXED 32
#define FIXED_CONTROL_BITS 4
#define FIXED_RINGS (RAWPMU_FIXED_KERNEL | RAWPMU_FIXED_USER)
#define FIXED_RINGS_OF_ALL (FIXED_RINGS * 0x1111111)
#define RDPMC_FIXED BIT(30)
#define IN_TXCP_COUNTER 2
#define TSX_ERRATUM_COUNTER 3

/* From version 6, perf reaches the same counters through these addresses. */
#define V6_ALIASES 0x1900
#define V6_ALIAS_COUNT 0x100

static const u32 extra_msrs[] = {
	RAWPMU_MSR_OFFCORE_0,
	RAWPMU_MSR_OFFCORE_1,
	RAWPMU_MSR_FRONTEND,
};

static u32 low_bits(u32 count)
{
	return count < 32 ? BIT(count) - 1 : U32_MAX;
}

static bool msr_among(u32 msr, u32 first, u32 count)
{
	return msr - first < count;
}

static bool is_extra_msr(u32 msr)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(extra_msrs); i++)
		if (msr == extra_msrs[i])
			return true;
	return false;
}

static void discover_counters(struct rawpmu_info *info)
{
	u32 eax, ebx, ecx, edx, fixed_count;

	cpuid(PERFMON_LEAF, &eax, &ebx, &ecx, &edx);
	info->pmu_version = FIELD_GET(EAX_VERSION, eax);
	info->general_mask = low_bits(FIELD_GET(EAX_GENERAL_COUNT, eax)) &
			     low_bits(MAX_GENERAL);
	info->counter_width = FIELD_GET(EAX_GENERAL_WIDTH, eax);
	info->absent_events = ebx | ~low_bits(FIELD_GET(EAX_KNOWN_EVENTS, eax));

	fixed_count = FIELD_GET(EDX_FIXED_COUNT, edx);
	if (fixed_count)
		info->counter_width = min_t(u32, info->counter_width,
					    FIELD_GET(EDX_FIXED_WIDTH, edx));
	info->fixed_mask = low_bits(fixed_count);
	if (info->pmu_version >= 5)
		info->fixed_mask |= ecx;
	info->fixed_mask &= low_bits(MAX_FIXED);

	if (info->pmu_version >= 3 &&
	    !(info->pmu_version >= 5 && (edx & EDX_NO_ANY_THREAD)))
		info->cpu_flags |= RAWPMU_CPU_ANY_THREAD;
}

static bool intel_discover(struct rawpmu_caps *caps)
{
	struct rawpmu_info *info = &caps->info;
	u64 value;

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL ||
	    boot_cpu_data.cpuid_level < PERFMON_LEAF)
		return false;
	discover_counters(info);
	/* A hypervisor can announce a PMU whose registers it lacks. */
	if (info->pmu_version < 2 || !info->general_mask ||
	    info->counter_width < 32 || info->counter_width > 64 ||
	    !rawpmu_msr_try_read(MSR_CORE_PERF_GLOBAL_CTRL, &value) ||
	    !rawpmu_msr_try_read(MSR_CORE_PERF_GLOBAL_STATUS, &value))
		return false;

	info->vendor = RAWPMU_VENDOR_INTEL;
	if (boot_cpu_data.cpuid_level >= CORE_TYPE_LEAF)
		info->core_type = cpuid_eax(CORE_TYPE_LEAF);
	if (boot_cpu_has(X86_FEATURE_HLE) || boot_cpu_has(X86_FEATURE_RTM))
		info->cpu_flags |= RAWPMU_CPU_TSX_FILTERS;
	if (boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
	    !boot_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT))
		info->cpu_flags |= RAWPMU_CPU_TSX_FORCE_ABORT;

	caps->gate_msr = MSR_CORE_PERF_GLOBAL_CTRL;
	caps->overflow_msr = MSR_CORE_PERF_GLOBAL_STATUS;
	caps->overflow_clear_msr = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
	if (info->pmu_version >= 4)
		caps->frozen_bit = STATUS_COUNTERS_FROZEN;
	if (boot_cpu_has(X86_FEATURE_PEBS) &&
	    rawpmu_msr_try_read(MSR_IA32_PEBS_ENABLE, &value))
		caps->sampling_msr = MSR_IA32_PEBS_ENABLE;
	/* A hypervisor counts its own virtual SMIs, and not the host's. */
	if (info->pmu_version >= 3 && !boot_cpu_has(X86_FEATURE_HYPERVISOR) &&
	    rawpmu_msr_try_read(MSR_SMI_COUNT, &value))
		caps->smi_count_msr = MSR_SMI_COUNT;
	if (rawpmu_msr_try_read(MSR_MISC_FEATURE_CONTROL, &value)) {
		caps->prefetch_msr = MSR_MISC_FEATURE_CONTROL;
		caps->prefetch_bits = PREFETCHER_DISABLE_BITS;
	}
	caps->general_counter_msr = MSR_IA32_PERFCTR0;
	if (boot_cpu_has(X86_FEATURE_PDCM) &&
	    rawpmu_msr_try_read(MSR_IA32_PERF_CAPABILITIES, &value) &&
	    (value & CAPABILITY_FULL_WIDTH_WRITES))
		caps->general_counter_msr = MSR_IA32_PMC0;
	return true;
}

static u64 allowed_select_bits(u32 cpu_flags, unsigned int index)
{
	u64 bits = U32_MAX & ~RAWPMU_SELECT_ANY_THREAD;

	if (cpu_flags & RAWPMU_CPU_ANY_THREAD)
		bits |= RAWPMU_SELECT_ANY_THREAD;
	if (cpu_flags & RAWPMU_CPU_TSX_FILTERS) {
		bits |= RAWPMU_SELECT_IN_TX;
		if (index == IN_TXCP_COUNTER)
			bits |= RAWPMU_SELECT_IN_TXCP;
	}
	return bits;
}

static bool correct_config(u32 cpu_flags, struct rawpmu_counter *counter)
{
	u64 rings = FIXED_RINGS, allowed = FIXED_RINGS;

	if (counter->kind == RAWPMU_COUNTER_FIXED) {
		counter->config &= ~RAWPMU_FIXED_INTERRUPT;
		if (cpu_flags & RAWPMU_CPU_ANY_THREAD)
			allowed |= RAWPMU_FIXED_ANY_THREAD;
	} else {
		counter->config &=
			~(RAWPMU_SELECT_INTERRUPT | RAWPMU_SELECT_PIN);
		counter->config |= RAWPMU_SELECT_ENABLE;
		rings = RAWPMU_SELECT_KERNEL | RAWPMU_SELECT_USER;
		allowed = allowed_select_bits(cpu_flags, counter->index);
	}
	/* With no ring, the count would be a plausible 0. */
	return (counter->config & rings) && !(counter->config & ~allowed);
}

static bool add_extra_msr(struct rawpmu_msr_list *controls,
			  const struct rawpmu_counter *counter)
{
	unsigned int i;

	if (!counter->extra_msr)
		return !counter->extra_value;
	if (counter->kind == RAWPMU_COUNTER_FIXED ||
	    !is_extra_msr(counter->extra_msr))
		return false;
	for (i = 0; i < controls->count; i++)
		if (controls->entries[i].msr == counter->extra_msr)
			return controls->entries[i].value ==
			       counter->extra_value;
	rawpmu_msr_list_add(controls, counter->extra_msr, counter->extra_value);
	return true;
}

/* The counter's bit in the global control, or 0 if there is no such counter. */
static u64 gate_bit(const struct rawpmu_info *info,
		    const struct rawpmu_counter *counter)
{
	u64 bit = counter->index < 32 ? BIT_ULL(counter->index) : 0;

	switch (counter->kind) {
	case RAWPMU_COUNTER_GENERAL:
		return bit & info->general_mask;
	case RAWPMU_COUNTER_FIXED:
		return (bit & info->fixed_mask) << FIRST_GATE_BIT_OF_FIXED;
	default:
		return 0;
	}
}

/* Unless RTM always aborts, Skylake's TSX microcode uses counter and select. */
static bool microcode_borrows(const struct rawpmu_info *info, u32 counter)
{
	return (info->cpu_flags & RAWPMU_CPU_TSX_FORCE_ABORT) &&
	       counter == TSX_ERRATUM_COUNTER;
}

static int intel_encode(const struct rawpmu_caps *caps,
			struct rawpmu_counter_set *set,
			struct rawpmu_program *program,
			struct rawpmu_head *head)
{
	struct rawpmu_msr_list *controls = &program->controls;
	const struct rawpmu_info *info = &caps->info;
	u64 selects[MAX_GENERAL] = {}, fixed_control = 0;
	unsigned int i;

	for (i = 0; i < set->count; i++) {
		struct rawpmu_counter *counter = &set->counters[i];
		u64 bit = gate_bit(info, counter);
		unsigned int index = counter->index;

		if (!bit || (program->gate_mask & bit))
			return rawpmu_refuse(head, RAWPMU_REASON_BAD_COUNTER,
					     i);
		if (!correct_config(info->cpu_flags, counter))
			return rawpmu_refuse(head, RAWPMU_REASON_BAD_CONFIG, i);
		if (!add_extra_msr(controls, counter))
			return rawpmu_refuse(head, RAWPMU_REASON_BAD_EXTRA_MSR,
					     i);

		program->gate_mask |= bit;
		if (counter->kind == RAWPMU_COUNTER_FIXED) {
			fixed_control |= counter->config
					 << (index * FIXED_CONTROL_BITS);
			program->counter_msrs[i] =
				MSR_CORE_PERF_FIXED_CTR0 + index;
			program->rdpmc_indexes[i] = RDPMC_FIXED | index;
		} else {
			selects[index] = counter->config;
			program->counter_msrs[i] =
				caps->general_counter_msr + index;
			program->rdpmc_indexes[i] = index;
		}
	}

	if (caps->sampling_msr)
		rawpmu_msr_list_add(controls, caps->sampling_msr, 0);
	for (i = 0; i < fls(info->general_mask); i++) {
		if (microcode_borrows(info, i) && !selects[i])
			continue;
		if (microcode_borrows(info, i))
			rawpmu_msr_list_add(controls, MSR_TSX_FORCE_ABORT,
					    MSR_TFA_RTM_FORCE_ABORT);
		rawpmu_msr_list_add(controls, MSR_P6_EVNTSEL0 + i, selects[i]);
	}
	if (info->fixed_mask)
		rawpmu_msr_list_add(controls, MSR_CORE_PERF_FIXED_CTR_CTRL,
				    fixed_control);
	return 0;
}

static void intel_list_registers(const struct rawpmu_caps *caps,
				 struct rawpmu_msr_list *list)
{
	unsigned int i;

	rawpmu_msr_list_add(list, MSR_CORE_PERF_GLOBAL_CTRL, 0);
	rawpmu_msr_list_add(list, MSR_CORE_PERF_GLOBAL_STATUS, 0);
	rawpmu_msr_list_add(list, MSR_CORE_PERF_FIXED_CTR_CTRL, 0);
	for (i = 0; i < fls(caps->info.general_mask); i++)
		rawpmu_msr_list_add(list, MSR_P6_EVNTSEL0 + i, 0);
	for (i = 0; i < ARRAY_SIZE(extra_msrs); i++)
		rawpmu_msr_list_add(list, extra_msrs[i], 0);
}

static bool intel_shows_other_user(const struct rawpmu_caps *caps,
				   const struct rawpmu_register *control)
{
	if (control->msr == MSR_IA32_PEBS_ENABLE)
		return control->value;
	if (control->msr == MSR_CORE_PERF_FIXED_CTR_CTRL)
		return control->value & FIXED_RINGS_OF_ALL;
	return msr_among(control->msr, MSR_P6_EVNTSEL0, MAX_GENERAL) &&
	       !microcode_borrows(&caps->info,
				  control->msr - MSR_P6_EVNTSEL0) &&
	       (control->value & RAWPMU_SELECT_ENABLE);
}

static bool intel_affects_counts(u32 msr)
{
	return msr_among(msr, MSR_P6_EVNTSEL0, MAX_GENERAL) ||
	       msr_among(msr, MSR_IA32_PERFCTR0, MAX_GENERAL) ||
	       msr_among(msr, MSR_IA32_PMC0, MAX_GENERAL) ||
	       msr_among(msr, MSR_CORE_PERF_FIXED_CTR0, MAX_FIXED) ||
	       msr_among(msr, V6_ALIASES, V6_ALIAS_COUNT) ||
	       msr == MSR_CORE_PERF_FIXED_CTR_CTRL ||
	       msr == MSR_CORE_PERF_GLOBAL_CTRL ||
	       msr == MSR_GLOBAL_STATUS_SET || msr == MSR_IA32_PEBS_ENABLE ||
	       msr == MSR_TSX_FORCE_ABORT || is_extra_msr(msr);
}

const struct rawpmu_backend rawpmu_intel_backend = {
	.reserve_select_msr = MSR_P6_EVNTSEL0,
	.reserve_counter_msr = MSR_IA32_PERFCTR0,
	.discover = intel_discover,
	.encode = intel_encode,
	.list_registers = intel_list_registers,
	.shows_other_user = intel_shows_other_user,
	.affects_counts = intel_affects_counts,
};
