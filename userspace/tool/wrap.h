/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_TOOL_WRAP_H
#define RAWPMU_TOOL_WRAP_H

/* Prints `lead` and then `text`, in 80 columns. Later lines align with the text. */
void print_wrapped(const char *lead, const char *text);

#endif
