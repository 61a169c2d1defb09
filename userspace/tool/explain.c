// SPDX-License-Identifier: MIT
#include "explain.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "event_print.h"
#include "wrap.h"

#define FIXED_FIELD_BITS 4
#define FIXED_ADAPTIVE (1ULL << 32) /* above a counter's field */
#define USUAL_FIXED_COUNTERS 0x7
#define GLOBAL_COUNTERS (RAWPMU_FIXED_COUNTER(RAWPMU_MAX_FIXED) - 1)

struct named_bit {
	uint64_t bit;
	const char *topic, *meaning;
};

void explain_line(const char *topic, const char *format, ...)
{
	char lead[32], text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	snprintf(lead, sizeof(lead), "  %-9s ", topic);
	print_wrapped(lead, text);
}

void explain_reserved(uint64_t bits)
{
	if (bits)
		explain_line("unknown",
			     "bits %#" PRIx64
			     " are set, and reserved or not known here",
			     bits);
}

/* Returns the bits that have no name. */
static uint64_t explain_bits(const struct named_bit *names, uint64_t value)
{
	for (; names->bit; names++) {
		if (value & names->bit)
			explain_line(names->topic, "%s", names->meaning);
		value &= ~names->bit;
	}
	return value;
}

static const char *rings_text(bool user, bool kernel)
{
	if (user && kernel)
		return "user and kernel";
	if (user || kernel)
		return user ? "user only" : "kernel only";
	return NULL;
}

/* Prints every name of the encoding, except for offcore events: they have too many. */
static void explain_names(const struct rawpmu_target *target,
			  const struct rawpmu_event *event, uint64_t config)
{
	const char *match =
		event->listed ?
			rawpmu_list_text(&target->list, event->listed->name) :
			NULL;
	bool amd = target->cpu.vendor == RAWPMU_VENDOR_AMD, named = false;

	for (const struct rawpmu_generic *g = rawpmu_generics; g->name; g++) {
		if (config == (amd ? g->amd : g->intel) && config) {
			explain_line("name", "%s", g->name);
			named = true;
		}
	}
	for (const struct rawpmu_listed *listed = target->list.events;
	     listed != rawpmu_list_end(&target->list); listed++) {
		if (listed->config != config || listed->extra)
			continue;
		explain_line("name", "%s on %s",
			     rawpmu_list_text(&target->list, listed->name),
			     target->model);
		named = true;
	}
	if (named) {
		if (*event->summary)
			explain_line("", "%s", event->summary);
	} else if (!match || event->match < RAWPMU_MATCH_UMASK) {
		explain_line("name",
			     "none known for %s; --model names another CPU",
			     target->model);
	} else if (event->need.extra) {
		explain_line("name", "%.*s.* on %s, depending on an extra MSR",
			     (int)strcspn(match, "."), match, target->model);
	} else {
		explain_line(
			"name",
			"like %s on %s, but with another counter mask or other flags",
			match, target->model);
	}
}

static void explain_event(const struct rawpmu_target *target, uint64_t config)
{
	const struct rawpmu_spec spec = { .config = config,
					  .counter = RAWPMU_ANY_COUNTER };
	uint32_t vendor = target->cpu.vendor;
	struct rawpmu_event event;
	char text[128];

	explain_line("event", "0x%02" PRIx64 ", umask 0x%02" PRIx64,
		     rawpmu_field_get(rawpmu_event_code_mask(vendor), config),
		     rawpmu_field_get(rawpmu_umask_mask(vendor), config));
	if (vendor != RAWPMU_VENDOR_AMD && !(config & RAWPMU_SELECT_EVENT)) {
		explain_line("name", "none: event code 0 counts nothing");
		return;
	}
	rawpmu_event_resolve(&event, target, &spec, NULL, NULL);
	explain_names(target, &event, config);
	if (event.match >= RAWPMU_MATCH_UMASK)
		explain_line("counters", "%s",
			     counters_text(event.need.counters, text,
					   sizeof(text)));
	event_print_caveats(&event);
	rawpmu_caveats_free(event.caveats);
}

static void explain_threshold(uint64_t value)
{
	static const char *const tests[2][2] = { { "at least", "fewer than" },
						 { "exactly", "other than" } };
	uint64_t cmask = rawpmu_field_get(RAWPMU_SELECT_CMASK, value);
	bool invert = value & RAWPMU_SELECT_INVERT;

	if (cmask)
		explain_line("cmask",
			     "%" PRIu64 "%s: counts cycles with %s %" PRIu64
			     " event%s",
			     cmask, invert ? ", inverted" : "",
			     tests[!!(value & RAWPMU_SELECT_EQUAL)][invert],
			     cmask, cmask == 1 ? "" : "s");
	else if (value & (RAWPMU_SELECT_INVERT | RAWPMU_SELECT_EQUAL))
		explain_line(
			"cmask",
			"0, so the %s flag has no threshold to compare with",
			invert ? "invert" : "equal");
}

void explain_selector(const struct rawpmu_target *target, uint64_t value)
{
	static const struct named_bit
		common[] = { { RAWPMU_SELECT_EDGE, "edge",
			       "counts only when the condition becomes true" },
			     { RAWPMU_SELECT_INTERRUPT, "interrupt",
			       "on overflow" },
			     {} },
		intel[] = { { RAWPMU_SELECT_PIN, "pin",
			      "toggles a pin; reserved on later CPUs" },
			    { RAWPMU_SELECT_ANY_THREAD, "AnyThread",
			      "both threads of the core" },
			    { RAWPMU_SELECT_IN_TX, "in_tx",
			      "only inside transactions" },
			    { RAWPMU_SELECT_IN_TXCP, "in_tx_cp",
			      "not in aborted transactions" },
			    { 1ULL << 34, "PEBS", "adaptive records" },
			    { 1ULL << 35, "LBR", "logged in branch records" },
			    {} },
		amd[] = {
			{ 1ULL << 40, "guest", "counts in guests" },
			{ 1ULL << 41, "host", "counts in the host" },
			{},
		};
	uint32_t vendor = target->cpu.vendor;
	bool is_amd = vendor == RAWPMU_VENDOR_AMD;
	uint64_t fields = rawpmu_event_code_mask(vendor) |
			  rawpmu_umask_mask(vendor) | RAWPMU_SELECT_CMASK |
			  RAWPMU_SELECT_INVERT |
			  (is_amd ? 0 : RAWPMU_SELECT_EQUAL);
	uint64_t flags =
		RAWPMU_SELECT_EDGE |
		(is_amd ? 0 : RAWPMU_SELECT_ANY_THREAD | RAWPMU_SELECT_TSX);
	const char *rings = rings_text(value & RAWPMU_SELECT_USER,
				       value & RAWPMU_SELECT_KERNEL);

	explain_line("state", "%s, %s",
		     value & RAWPMU_SELECT_ENABLE ? "enabled" : "disabled",
		     rings ?: "in neither ring");
	if (!value)
		return;
	explain_event(target, value & (fields | flags));
	explain_threshold(value & fields);
	value &= ~(fields | RAWPMU_SELECT_RINGS | RAWPMU_SELECT_ENABLE);
	explain_reserved(explain_bits(is_amd ? amd : intel,
				      explain_bits(common, value)));
}

void explain_fixed_control(const struct rawpmu_target *target, uint64_t value)
{
	static const char *const counts[] = {
		"instructions",	    "core cycles",
		"reference cycles", "top-down slots",
		"bad speculation",  "front-end bound",
		"retiring",	    NULL,
	};
	const uint64_t field = ((1U << FIXED_FIELD_BITS) - 1) | FIXED_ADAPTIVE;
	uint32_t present = target->cpu.fixed_mask ?: USUAL_FIXED_COUNTERS;

	for (int i = 0; counts[i]; i++) {
		uint64_t bits = value >> (i * FIXED_FIELD_BITS) & field;
		char topic[24];

		value &= ~(field << (i * FIXED_FIELD_BITS));
		if (!bits && !(present >> i & 1))
			continue;
		snprintf(topic, sizeof(topic), "fixed%d", i);
		explain_line(
			topic, "%s: %s%s%s%s", counts[i],
			rings_text(bits & RAWPMU_FIXED_USER, bits & RAWPMU_FIXED_KERNEL) ?:
				"off",
			bits & RAWPMU_FIXED_ANY_THREAD ?
				", both threads of the core" :
				"",
			bits & RAWPMU_FIXED_INTERRUPT ?
				", interrupt on overflow" :
				"",
			bits & FIXED_ADAPTIVE ? ", adaptive PEBS" : "");
	}
	explain_reserved(value);
}

static void explain_global(const char *topic, const struct named_bit *names,
			   uint64_t value)
{
	char text[256];

	explain_line(topic, "%s",
		     counters_text(value & GLOBAL_COUNTERS, text,
				   sizeof(text)));
	explain_reserved(explain_bits(names, value & ~GLOBAL_COUNTERS));
}

void explain_global_control(const struct rawpmu_target *target, uint64_t value)
{
	static const struct named_bit names[] = {
		{ 1ULL << 48, "metrics", "the top-down metrics are enabled" },
		{},
	};

	(void)target;
	explain_global("enabled", names, value);
	if (value & GLOBAL_COUNTERS)
		explain_line(
			"",
			"each counts only if its own control enables it too");
}

void explain_global_status(const struct rawpmu_target *target, uint64_t value)
{
	static const struct named_bit names[] = {
		{ 1ULL << 48, "metrics", "the top-down metrics overflowed" },
		{ 1ULL << 55, "trace", "a Processor Trace buffer filled" },
		{ 1ULL << 58, "LBR", "the last branch records are frozen" },
		{ 1ULL << 59, "frozen", "the counters are frozen" },
		{ 1ULL << 60, "SGX",
		  "an enclave may have affected the counts" },
		{ 1ULL << 61, "uncore", "an uncore counter overflowed" },
		{ 1ULL << 62, "PEBS", "the debug store reached its threshold" },
		{ 1ULL << 63, "changed", "the state of the PMU has changed" },
		{},
	};

	(void)target;
	explain_global("overflow", names, value);
}
