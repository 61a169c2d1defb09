/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_NMI_H
#define RAWPMU_NMI_H

#include <linux/types.h>

int rawpmu_nmi_init(void);
void rawpmu_nmi_exit(void);

void rawpmu_nmi_send(unsigned int cpu);
/* Has the kernel yet to see our last NMI to that CPU? */
bool rawpmu_nmi_is_pending(unsigned int cpu);
/* How many NMIs, of any sender, the kernel has seen on this CPU. */
unsigned int rawpmu_nmi_arrivals(void);

/* Both give the kernel the NMI that the guard caught. Interrupts are off. */
void rawpmu_nmi_forward(void);
/* For one that may have been INT 2, and has had no IRET. False if it was. */
bool rawpmu_nmi_forward_if_real(void);

#endif
