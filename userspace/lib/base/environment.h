/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_LIB_BASE_ENVIRONMENT_H
#define RAWPMU_LIB_BASE_ENVIRONMENT_H

/*
 * Returns a copy of our environment for exec, with `variable` (NAME=VALUE, or
 * NULL) set. Call it before the fork, since setenv() is not safe after it. Free
 * only the array.
 */
char **rawpmu_environment_with(char *variable);

#endif
