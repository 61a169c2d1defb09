// SPDX-License-Identifier: MIT
/*
 * perf:       NAME  rHEX  NAME/TERM,.../  cpu/TERM,.../  each with :u, :k, :TERM
 * nanoBench:  EE.UU.TERM.TERM...
 */
#include "spec.h"

#include <string.h>

#include "lib/base/error.h"
#include "lib/base/text.h"

#define COMMON_BITS                                                           \
	(RAWPMU_SELECT_CONTROLS | RAWPMU_SELECT_EDGE | RAWPMU_SELECT_INVERT | \
	 RAWPMU_SELECT_CMASK)
#define INTEL_BITS \
	(RAWPMU_SELECT_ANY_THREAD | RAWPMU_SELECT_TSX | RAWPMU_SELECT_EQUAL)

enum term_kind {
	TERM_FIELD,
	TERM_EVENT,
	TERM_UMASK,
	TERM_CONFIG,
	TERM_EXTRA,
	TERM_COUNTER,
	TERM_ALONE,
	TERM_LABEL,
};

static const struct term {
	const char *perf, *nanobench;
	enum term_kind kind;
	uint64_t mask; /* of the selector, or RAWPMU_EXTRA_* */
} terms[] = {
	{ "event", NULL, TERM_EVENT, 0 },
	{ "umask", NULL, TERM_UMASK, 0 },
	{ "config", NULL, TERM_CONFIG, 0 },
	{ "cmask", "CMSK", TERM_FIELD, RAWPMU_SELECT_CMASK },
	{ "edge", "EDG", TERM_FIELD, RAWPMU_SELECT_EDGE },
	{ "inv", "INV", TERM_FIELD, RAWPMU_SELECT_INVERT },
	{ "any", "AnyT", TERM_FIELD, RAWPMU_SELECT_ANY_THREAD },
	{ "eq", NULL, TERM_FIELD, RAWPMU_SELECT_EQUAL },
	{ "in_tx", NULL, TERM_FIELD, RAWPMU_SELECT_IN_TX },
	{ "in_tx_cp", NULL, TERM_FIELD, RAWPMU_SELECT_IN_TXCP },
	{ "offcore_rsp", NULL, TERM_EXTRA, RAWPMU_EXTRA_OFFCORE },
	{ NULL, "MSR_RSP0", TERM_EXTRA, RAWPMU_EXTRA_OFFCORE_0 },
	{ NULL, "MSR_RSP1", TERM_EXTRA, RAWPMU_EXTRA_OFFCORE_1 },
	{ "frontend", "MSR_PF", TERM_EXTRA, RAWPMU_EXTRA_FRONTEND },
	{ "ldlat", "MSR_3F6H", TERM_EXTRA, RAWPMU_EXTRA_LATENCY },
	{ "config1", NULL, TERM_EXTRA,
	  RAWPMU_EXTRA_OFFCORE | RAWPMU_EXTRA_FRONTEND | RAWPMU_EXTRA_LATENCY },
	{ NULL, "CTR", TERM_COUNTER, 0 },
	{ NULL, "TakenAlone", TERM_ALONE, 0 },
	{ "name", NULL, TERM_LABEL, 0 },
};

#define TERMS_END (terms + sizeof(terms) / sizeof(*terms))

struct parser {
	struct rawpmu_spec *spec;
	uint32_t vendor;
	bool nanobench;
	struct rawpmu_error *error;
};

static const char *term_name(const struct parser *parser,
			     const struct term *term)
{
	return parser->nanobench ? term->nanobench : term->perf;
}

/* `text` may end with "=value". */
static const struct term *find_term(const struct parser *parser,
				    const char *text)
{
	size_t length = strcspn(text, "=" RAWPMU_BLANKS);

	for (const struct term *term = terms; term != TERMS_END; term++) {
		const char *name = term_name(parser, term);

		if (name && !strncasecmp(text, name, length) && !name[length])
			return term;
	}
	return NULL;
}

static enum rawpmu_status refuse_modifier(const struct parser *parser,
					  const char *text)
{
	char known[256] = "", *end = known;

	if (!parser->nanobench)
		end = stpcpy(end, ", u, k");
	for (const struct term *term = terms; term != TERMS_END; term++)
		if (term_name(parser, term))
			end = stpcpy(stpcpy(end, ", "),
				     term_name(parser, term));
	return rawpmu_bad_input(parser->error,
				"unknown modifier '%s'; there are %s", text,
				known + 2);
}

static enum rawpmu_status set_field(struct parser *parser, const char *name,
				    uint64_t mask, uint64_t value)
{
	unsigned long long max = rawpmu_field_get(mask, mask);

	if (value > max)
		return rawpmu_bad_input(parser->error, "%s is at most %#llx",
					name, max);
	if (parser->spec->given & mask)
		return rawpmu_bad_input(parser->error, "%s is given twice",
					name);
	parser->spec->given |= mask;
	parser->spec->config |= rawpmu_field_put(mask, value);
	return RAWPMU_OK;
}

static enum rawpmu_status set_config(struct parser *parser, uint64_t config)
{
	uint64_t source = rawpmu_event_code_mask(parser->vendor) |
			  rawpmu_umask_mask(parser->vendor);
	uint64_t known = source | COMMON_BITS |
			 (parser->vendor == RAWPMU_VENDOR_AMD ? 0 : INTEL_BITS);
	/* Terms may add the fields that the number leaves at zero. */
	uint64_t given =
		config | source |
		(config & RAWPMU_SELECT_CMASK ? RAWPMU_SELECT_CMASK : 0);

	if (config & ~known)
		return rawpmu_bad_input(parser->error,
					"bits %#llx are reserved in a selector",
					(unsigned long long)(config & ~known));
	return set_field(parser, "a field of the selector", given,
			 rawpmu_field_get(given, config));
}

static enum rawpmu_status set_number(struct parser *parser,
				     const struct term *term, uint64_t value)
{
	const char *name = term_name(parser, term);
	struct rawpmu_spec *spec = parser->spec;

	if (parser->vendor == RAWPMU_VENDOR_AMD &&
	    (term->kind == TERM_EXTRA || (term->mask & INTEL_BITS)))
		return rawpmu_bad_input(parser->error, "%s is for Intel CPUs",
					name);
	switch (term->kind) {
	case TERM_EVENT:
		return set_field(parser, name,
				 rawpmu_event_code_mask(parser->vendor), value);
	case TERM_UMASK:
		return set_field(parser, name,
				 rawpmu_umask_mask(parser->vendor), value);
	case TERM_CONFIG:
		return set_config(parser, value);
	case TERM_EXTRA:
		if (spec->extra)
			return rawpmu_bad_input(
				parser->error,
				"an event has one extra register at most");
		spec->extra = term->mask;
		spec->extra_value = value;
		return RAWPMU_OK;
	case TERM_COUNTER:
		if (spec->counter != RAWPMU_ANY_COUNTER ||
		    value >= RAWPMU_FIRST_FIXED)
			return rawpmu_bad_input(
				parser->error,
				"%s takes one general counter's number", name);
		spec->counter = (int)value;
		return RAWPMU_OK;
	case TERM_ALONE:
		spec->alone = value;
		return RAWPMU_OK;
	default:
		return set_field(parser, name, term->mask, value);
	}
}

static enum rawpmu_status parse_term(struct parser *parser, char *text)
{
	const struct term *term = find_term(parser, text);
	char *value = strchr(text, '=');
	uint64_t number = 1;
	bool is_flag;

	if (!term)
		return refuse_modifier(parser, text);
	if (value)
		*value++ = 0;
	if (strcasecmp(rawpmu_text_trim(text), term_name(parser, term)) != 0)
		return refuse_modifier(parser, text);

	is_flag =
		term->kind == TERM_ALONE ||
		(term->kind == TERM_FIELD && term->mask != RAWPMU_SELECT_CMASK);
	if (value)
		value = rawpmu_text_trim(value);
	if (value ? !*value : !is_flag)
		return rawpmu_bad_input(parser->error, "%s needs a value",
					text);
	if (value && term->kind == TERM_LABEL) {
		memccpy(parser->spec->label, value, 0, RAWPMU_MAX_SPEC);
		return RAWPMU_OK;
	}
	if (value && !rawpmu_text_number(value, &number))
		return rawpmu_bad_input(
			parser->error,
			"%s takes a 64-bit number, decimal or after 0x, not '%s'",
			text, value);
	return set_number(parser, term, number);
}

static enum rawpmu_status parse_modifiers(struct parser *parser, char *text)
{
	enum rawpmu_status status = RAWPMU_OK;
	char *word;

	while (!status && (word = strsep(&text, ":"))) {
		if (!*word || word[strspn(word, "ukUKpP")]) {
			status = parse_term(parser, word);
			continue;
		}
		if (strpbrk(word, "pP"))
			return rawpmu_bad_input(
				parser->error,
				"the modifier p asks for PEBS sampling, and rawpmu only counts");
		if (strpbrk(word, "uU"))
			parser->spec->rings |= RAWPMU_SELECT_USER;
		if (strpbrk(word, "kK"))
			parser->spec->rings |= RAWPMU_SELECT_KERNEL;
	}
	return status;
}

/* A name, a wildcard or rHEX. */
static enum rawpmu_status parse_base(struct parser *parser, const char *text)
{
	uint64_t config;

	if ((*text == 'r' || *text == 'R') &&
	    rawpmu_text_hex(text + 1, &config))
		return set_config(parser, config);
	memccpy(parser->spec->name, text, 0, RAWPMU_MAX_SPEC);
	rawpmu_text_lower(parser->spec->name);
	return RAWPMU_OK;
}

static bool parse_unit(struct parser *parser, const char *text)
{
	for (enum rawpmu_unit unit = 0; unit < RAWPMU_UNITS; unit++) {
		if (!strcasecmp(text, rawpmu_unit_names[unit])) {
			parser->spec->unit = unit;
			return true;
		}
	}
	return false;
}

static enum rawpmu_status parse_slashed(struct parser *parser, char *head,
					char *rest)
{
	char *inside = strsep(&rest, "/"), *word;
	bool base_may_follow = parse_unit(parser, head);
	enum rawpmu_status status = RAWPMU_OK;

	if (!rest)
		return rawpmu_bad_input(parser->error,
					"the closing '/' is missing");
	if (!base_may_follow)
		status = parse_base(parser, head);
	while (!status && (word = strsep(&inside, ","))) {
		word = rawpmu_text_trim(word);
		if (base_may_follow && !strchr(word, '=') &&
		    !find_term(parser, word))
			status = parse_base(parser, word);
		else
			status = parse_term(parser, word);
		base_may_follow = false;
	}
	if (!status && *rest)
		status = parse_modifiers(parser, rest + (*rest == ':'));
	return status;
}

static bool is_nanobench(const char *text)
{
	static const char hex[] = "0123456789abcdefABCDEF";
	size_t event = strspn(text, hex), umask;

	if (!event || text[event] != '.')
		return false;
	umask = strspn(text + event + 1, hex);
	return umask && strchr(".:", text[event + 1 + umask]);
}

static enum rawpmu_status parse_nanobench(struct parser *parser, char *text)
{
	uint64_t event = UINT64_MAX, umask = UINT64_MAX;
	enum rawpmu_status status;
	char *word;

	parser->nanobench = true;
	rawpmu_text_hex(strsep(&text, "."), &event);
	rawpmu_text_hex(strsep(&text, "."), &umask);
	status = set_field(parser, "the event code",
			   rawpmu_event_code_mask(parser->vendor), event);
	if (!status)
		status = set_field(parser, "the umask",
				   rawpmu_umask_mask(parser->vendor), umask);
	while (!status && (word = strsep(&text, ".")))
		status = parse_term(parser, word);
	parser->nanobench = false;
	return status;
}

static enum rawpmu_status parse(struct parser *parser, char *text)
{
	bool slashed = text[strcspn(text, ":/")] == '/';
	char *head = strsep(&text, ":/");
	enum rawpmu_status status;

	if (slashed)
		return parse_slashed(parser, head, text);
	status = is_nanobench(head) ? parse_nanobench(parser, head) :
				      parse_base(parser, head);
	return status ?: parse_modifiers(parser, text);
}

enum rawpmu_status rawpmu_spec_parse(struct rawpmu_spec *spec, const char *text,
				     uint32_t vendor,
				     struct rawpmu_error *error)
{
	struct parser parser = { .spec = spec,
				 .vendor = vendor,
				 .error = error };
	char copy[RAWPMU_MAX_SPEC + 1];
	enum rawpmu_status status;

	*spec = (struct rawpmu_spec){ .counter = RAWPMU_ANY_COUNTER };
	if (!memccpy(copy, text, 0, sizeof(copy)))
		return rawpmu_bad_input(error, "an event has at most %d bytes",
					RAWPMU_MAX_SPEC);
	if (strpbrk(copy, "{}"))
		return rawpmu_bad_input(
			error,
			"groups are not supported; a list that fits the counters takes one pass");
	status = parse(&parser, copy);
	if (!status && !*spec->name && !(spec->given & RAWPMU_SELECT_EVENT))
		return rawpmu_bad_input(error,
					"there is no name and no event code");
	return status;
}

bool rawpmu_spec_is_plainly_raw(const char *text, uint32_t vendor)
{
	struct rawpmu_error ignored;
	struct rawpmu_spec spec;

	return strpbrk(text, "0123456789") &&
	       !rawpmu_spec_parse(&spec, text, vendor, &ignored) && !*spec.name;
}

size_t rawpmu_spec_length(const char *text, const char *stops)
{
	bool slashed = false;
	size_t length = 0;

	for (; text[length]; length++) {
		slashed ^= text[length] == '/';
		if (!slashed && strchr(stops, text[length]))
			break;
	}
	return length;
}
