// SPDX-License-Identifier: MIT
#include "environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char **rawpmu_environment_with(char *variable)
{
	size_t count = 0, kept = 0;
	char **copy;

	while (environ && environ[count])
		count++;
	copy = calloc(count + 2, sizeof(*copy));
	if (copy && variable)
		copy[kept++] = variable;
	for (size_t i = 0; copy && i < count; i++)
		if (!variable || strncmp(environ[i], variable,
					 strcspn(variable, "=") + 1) != 0)
			copy[kept++] = environ[i];
	return copy;
}
