/* SPDX-License-Identifier: MIT */
/* Reads the machine's settings as a part records them, and finds the noisy ones. */
#ifndef RAWPMU_LIB_RESULT_NOISE_H
#define RAWPMU_LIB_RESULT_NOISE_H

#include <jansson.h>
#include <stdbool.h>

/* NULL if it is not there. */
const char *rawpmu_setting(const json_t *settings, const char *key);

enum rawpmu_noise {
	RAWPMU_NOISE_GOVERNOR,
	RAWPMU_NOISE_TURBO,
	RAWPMU_NOISE_SIBLING,
	RAWPMU_NOISE_NUMA,
	RAWPMU_NOISES,
};

bool rawpmu_settings_have(const json_t *settings, enum rawpmu_noise noise);

#endif
