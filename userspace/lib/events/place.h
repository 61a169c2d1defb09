/* SPDX-License-Identifier: MIT */
/* Fits events to counters in as few passes as their constraints allow. */
#ifndef RAWPMU_LIB_EVENTS_PLACE_H
#define RAWPMU_LIB_EVENTS_PLACE_H

#include "placement.h"

enum rawpmu_status rawpmu_place(struct rawpmu_placement *placement,
				struct rawpmu_error *error);

#endif
