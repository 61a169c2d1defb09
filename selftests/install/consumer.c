// SPDX-License-Identifier: MIT
/* A user of the installed library, to be built as C and as C++. */
#include <librawpmu.h>

int main(void)
{
	struct rawpmu_request request = RAWPMU_REQUEST_INIT;
	struct rawpmu_result *result;
	struct rawpmu_error error;

	request.assembly = "mov [r14], rax; mov [rdi], rax";
	request.events = "mem_uops_retired.all_stores";
	if (rawpmu_measure(&request, &result, &error)) {
		printf("refused: %s\n", error.message);
		return error.status;
	}
	printf("%g stores\n", rawpmu_result_event(result, 0)->median);
	rawpmu_result_free(result);
	return 0;
}
