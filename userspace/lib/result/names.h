/* SPDX-License-Identifier: MIT */
/* How JSON and result files spell the enums. Each list ends with NULL. */
#ifndef RAWPMU_LIB_RESULT_NAMES_H
#define RAWPMU_LIB_RESULT_NAMES_H

extern const char *const rawpmu_state_names[];
extern const char *const rawpmu_window_names[];
extern const char *const rawpmu_lifted_names[];
extern const char *const rawpmu_baseline_names[];
extern const char *const rawpmu_role_names[];
extern const char *const rawpmu_common_names[];
extern const char *const rawpmu_column_kind_names[];
extern const char *const rawpmu_field_names[]; /* up to the counts */

#endif
