/* SPDX-License-Identifier: MIT */
/* The module may be older than the library, so it is asked what it can do. */
#ifndef RAWPMU_LIB_DEVICE_MODULE_FEATURES_H
#define RAWPMU_LIB_DEVICE_MODULE_FEATURES_H

#include <librawpmu.h>

/* Fails, naming the first of the RAWPMU_FEATURE_* bits that is missing. */
enum rawpmu_status rawpmu_features_require(const struct rawpmu_info *info,
					   uint32_t needed,
					   struct rawpmu_error *error);

#endif
