/* SPDX-License-Identifier: MIT */
/* Which columns of a pass follow a clock that moves in steps, and how large those are. */
#ifndef RAWPMU_LIB_ANALYSIS_STEPPED_H
#define RAWPMU_LIB_ANALYSIS_STEPPED_H

#include "figures.h"

/* Whether the slot measures time or cycles, and so depends on more than the code. */
bool rawpmu_slot_keeps_time(const struct rawpmu_part *part, size_t pass,
			    unsigned int slot);
/* Fills in the pass's `steps`. It needs `valid`. */
void rawpmu_find_steps(struct rawpmu_part *part, size_t pass);

#endif
