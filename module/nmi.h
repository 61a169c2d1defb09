/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_NMI_H
#define RAWPMU_NMI_H

#include <linux/types.h>

int rawpmu_nmi_init(void);
void rawpmu_nmi_exit(void);

/* Does nothing while our last NMI to that CPU is still on its way. */
void rawpmu_nmi_send(unsigned int cpu);
/* Gives the kernel the NMI that the guard caught. Interrupts are off. */
void rawpmu_nmi_hand_on(bool ours);

#endif
