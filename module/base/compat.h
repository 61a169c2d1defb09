/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between the supported kernels. Distributions backport
 * features, so Kbuild looks for each RAWPMU_HAVE_ feature in the headers and
 * never tests the version.
 */
#ifndef RAWPMU_COMPAT_H
#define RAWPMU_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>

#ifdef RAWPMU_HAVE_GSSEG_H
#include <asm/gsseg.h>
#endif
#ifdef RAWPMU_HAVE_CPUID_API_H
#include <asm/cpuid/api.h>
#endif

static inline void rawpmu_vma_forbid_write(struct vm_area_struct *vma)
{
#ifdef RAWPMU_HAVE_VM_FLAGS_CLEAR
	vm_flags_clear(vma, VM_MAYWRITE);
#else
	vma->vm_flags &= ~VM_MAYWRITE;
#endif
}

static inline void
rawpmu_hrtimer_setup(struct hrtimer *timer,
		     enum hrtimer_restart (*function)(struct hrtimer *timer),
		     enum hrtimer_mode mode)
{
#ifdef RAWPMU_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

#endif
