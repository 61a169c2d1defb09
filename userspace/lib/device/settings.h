/* SPDX-License-Identifier: MIT */
/* The machine's settings that bear on a measurement. Nothing is changed. */
#ifndef RAWPMU_LIB_DEVICE_SETTINGS_H
#define RAWPMU_LIB_DEVICE_SETTINGS_H

#include <jansson.h>
#include <stdbool.h>

#define RAWPMU_CPU_SYSFS "/sys/devices/system/cpu/"

/*
 * An object of strings, as they apply to `cpu`, without those that this machine
 * lacks; NULL if memory ran out. /proc and /sys are looked for under `root`.
 */
json_t *rawpmu_settings_read(const char *root, unsigned int cpu);
/* NULL if it is not there. */
const char *rawpmu_setting(const json_t *settings, const char *key);

/* Where, when and by which release a result was made. */
json_t *rawpmu_origin_read(void);

enum rawpmu_noise {
	RAWPMU_NOISE_GOVERNOR,
	RAWPMU_NOISE_TURBO,
	RAWPMU_NOISE_SIBLING,
	RAWPMU_NOISE_NUMA,
	RAWPMU_NOISES,
};

bool rawpmu_settings_have(const json_t *settings, enum rawpmu_noise noise);

/* The first line of a file under `root`. */
bool rawpmu_machine_read(const char *root, const char *path, char *text,
			 size_t size);
/* Takes the next CPU above `after` from a list such as "0-3,8"; or -1. */
int rawpmu_cpu_list_next(const char *list, int after);

#endif
