/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_LIB_BASE_ENVIRONMENT_H
#define RAWPMU_LIB_BASE_ENVIRONMENT_H

/*
 * For exec: ours, with NAME=VALUE set if it is not NULL. It is made before the
 * fork, where setenv() is not safe. Free only the array.
 */
char **rawpmu_environment_with(char *variable);

#endif
