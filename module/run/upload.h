/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_UPLOAD_H
#define RAWPMU_UPLOAD_H

#include "run.h"

/* The run has its CPU and harness. After a failure, it needs a discard too. */
int rawpmu_upload(struct rawpmu_run *run, struct rawpmu_prepare *arg);
void rawpmu_upload_discard(struct rawpmu_run *run);

#endif
