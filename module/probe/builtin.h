/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_PROBE_BUILTIN_H
#define RAWPMU_PROBE_BUILTIN_H

int rawpmu_builtin_probes_init(void);
void rawpmu_builtin_probes_exit(void);

#endif
