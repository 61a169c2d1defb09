// SPDX-License-Identifier: MIT
#include "checks_print.h"

#include "lib/report/report.h"

#define INDENT 22

static const char *const healths[] = {
	[RAWPMU_HEALTH_OK] = "ok",
	[RAWPMU_HEALTH_NOTE] = "note",
	[RAWPMU_HEALTH_STOP] = "stop",
};

static bool print_json(const struct rawpmu_checkup *checkup, FILE *out)
{
	json_t *checks = json_array();

	for (size_t i = 0; i < checkup->count; i++) {
		const struct rawpmu_check *check = &checkup->checks[i];

		/* clang-format off */
		checks = rawpmu_json_append(checks, json_pack(
			"{ss, ss, so, so}",
			"name", check->name,
			"status", healths[check->health],
			"finding", rawpmu_json_text(check->finding),
			"remedy", rawpmu_json_text(*check->remedy ? check->remedy : NULL)));
		/* clang-format on */
	}
	return rawpmu_json_print(json_pack("{si, si, so}", "format",
					   RAWPMU_JSON_FORMAT, "cpu",
					   checkup->cpu, "checks", checks),
				 out);
}

static bool print_text(const struct rawpmu_checkup *checkup, FILE *out)
{
	struct rawpmu_page page = { .out = out, .indent = INDENT };

	for (size_t i = 0; i < checkup->count; i++) {
		const struct rawpmu_check *check = &checkup->checks[i];

		rawpmu_say(&page, "%-6s%-*s%s", healths[check->health],
			   INDENT - 6, check->name, check->finding);
		rawpmu_page_end_paragraph(&page);
		/* On one line, to be pasted. */
		if (*check->remedy)
			fprintf(out, "      > %s\n", check->remedy);
	}
	return true;
}

enum rawpmu_status rawpmu_checkup_print(const struct rawpmu_checkup *checkup,
					bool json, FILE *out,
					struct rawpmu_error *error)
{
	return rawpmu_report_end((json ? print_json : print_text)(checkup, out),
				 out, error);
}

enum rawpmu_status rawpmu_doctor_print(int cpu, FILE *out,
				       struct rawpmu_error *error)
{
	struct rawpmu_checkup checkup;

	return rawpmu_doctor_examine("", cpu, &checkup, error) ?:
		       rawpmu_checkup_print(&checkup, false, out, error);
}
