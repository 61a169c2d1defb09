// SPDX-License-Identifier: MIT
#include "error.h"

#include <stdarg.h>

void rawpmu_set_error(struct rawpmu_error *error, enum rawpmu_status status,
		      const char *format, ...)
{
	va_list args;

	error->status = status;
	error->command_status = 0;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
}
