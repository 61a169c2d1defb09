/* SPDX-License-Identifier: MIT */
/* What compile.c needs to link C for ring 0. */
#include "lib/base/embed.inc"

	embed rawpmu_ring0_script, userspace/lib/code/ring0.lds
	embed rawpmu_ring0_strings, userspace/lib/code/ring0_strings.s
