/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_NMI_H
#define RAWPMU_NMI_H

#include <linux/types.h>

int rawpmu_nmi_init(void);
void rawpmu_nmi_exit(void);

void rawpmu_nmi_send(unsigned int cpu);
/* Whether the module's last NMI to that CPU has yet to reach the kernel. */
bool rawpmu_nmi_is_pending(unsigned int cpu);
/* How many NMIs, of any sender, the kernel has seen on this CPU. */
unsigned int rawpmu_nmi_arrivals(void);

/* Gives the kernel the NMI that the guard caught. Interrupts must be off. */
void rawpmu_nmi_forward(void);
/*
 * The same, for an NMI that may have been an INT 2 and whose handler ran no
 * IRET. Returns false if it was an INT 2.
 */
bool rawpmu_nmi_forward_if_real(void);

#endif
