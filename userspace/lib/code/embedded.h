/* SPDX-License-Identifier: MIT */
/* What embedded.S carries, each followed by a NUL. */
#ifndef RAWPMU_LIB_CODE_EMBEDDED_H
#define RAWPMU_LIB_CODE_EMBEDDED_H

#include <stddef.h>

extern const char rawpmu_ring0_script[], rawpmu_ring0_strings[];
extern const size_t rawpmu_ring0_script_size;

#endif
