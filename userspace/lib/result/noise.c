// SPDX-License-Identifier: MIT
#include "noise.h"

#include <string.h>

const char *rawpmu_setting(const json_t *settings, const char *key)
{
	return json_string_value(json_object_get(settings, key));
}

bool rawpmu_settings_have(const json_t *settings, enum rawpmu_noise noise)
{
	static const struct {
		const char *key, *quiet;
	} noises[RAWPMU_NOISES] = {
		[RAWPMU_NOISE_GOVERNOR] = { "governor", "performance" },
		[RAWPMU_NOISE_TURBO] = { "turbo", "off" },
		[RAWPMU_NOISE_SIBLING] = { "smt_sibling", "none" },
		[RAWPMU_NOISE_NUMA] = { "numa_balancing", "off" },
	};
	const char *value = rawpmu_setting(settings, noises[noise].key);

	/* Under "userspace" the clock stays where it was put. */
	return value && strcmp(value, noises[noise].quiet) != 0 &&
	       strcmp(value, "userspace") != 0;
}
