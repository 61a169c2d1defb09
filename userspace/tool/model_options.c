// SPDX-License-Identifier: MIT
#include "model_options.h"

#include "options.h"

enum rawpmu_status model_option_take(int option, char **argv,
				     struct rawpmu_model_choice *choice,
				     struct rawpmu_error *error)
{
	if (option == OPT_MODEL)
		choice->name = optarg;
	else if (option == OPT_EVENT_DIR)
		choice->dir = optarg;
	else if (option == OPT_E_CORE)
		choice->e_core = true;
	else
		return option_refuse(option, argv, error);
	return RAWPMU_OK;
}
