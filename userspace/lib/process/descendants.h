/* SPDX-License-Identifier: MIT */
/* All processes below one, as /proc shows them just now. */
#ifndef RAWPMU_LIB_PROCESS_DESCENDANTS_H
#define RAWPMU_LIB_PROCESS_DESCENDANTS_H

#include <sys/types.h>

void rawpmu_descendants_signal(pid_t ancestor, int signal_number);
/* How many of their threads want a CPU. */
unsigned int rawpmu_descendants_runnable(pid_t ancestor);

#endif
