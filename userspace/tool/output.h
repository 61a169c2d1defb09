/* SPDX-License-Identifier: MIT */
/* Where a result goes, alike for all commands that have one. */
#ifndef RAWPMU_TOOL_OUTPUT_H
#define RAWPMU_TOOL_OUTPUT_H

#include <librawpmu.h>

/* Above the values of any command's own options. */
enum {
	OPT_ALL_SAMPLES = 1024,
	OPT_CSV,
	OPT_HTML,
	OPT_JSON,
};

/* clang-format off */
#define OUTPUT_LIST(...) __VA_ARGS__
#define OUTPUT_LONG_OPTIONS OUTPUT_LIST( \
	{ "all-samples", no_argument, NULL, OPT_ALL_SAMPLES }, \
	{ "csv", no_argument, NULL, OPT_CSV }, \
	{ "html", required_argument, NULL, OPT_HTML }, \
	{ "json", no_argument, NULL, OPT_JSON }, \
	{ "output", required_argument, NULL, 'o' })
/* clang-format on */

#define OUTPUT_USAGE                                                               \
	"  -o, --output FILE  keep every raw sample, for 'report' and 'compare'\n" \
	"  --json, --csv      print that in place of the report\n"                 \
	"  --all-samples      with those two: every raw sample, not the summary\n" \
	"  --html FILE        also write the report as a page with charts\n"

/* Starts as zeros. */
struct output {
	enum rawpmu_format format;
	bool all_samples;
	const char *file;
	const char *html_file;
};

/* Takes one of the options above, or 'o'; refuses any other. */
enum rawpmu_status output_take_option(struct output *output, int option,
				      char **argv, struct rawpmu_error *error);
/*
 * Before a run, so that none is wasted: can the files be written? `inputs` are
 * files that must not be overwritten; any of them may be NULL.
 */
enum rawpmu_status output_check(const struct output *output,
				const char *const *inputs, size_t input_count,
				struct rawpmu_error *error);
/* Writes the files, the report to standard output, and the warnings. */
enum rawpmu_status output_deliver(const struct output *output,
				  const struct rawpmu_result *result,
				  struct rawpmu_error *error);

#endif
