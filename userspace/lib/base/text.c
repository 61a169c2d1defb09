// SPDX-License-Identifier: MIT
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

char *rawpmu_text_trim(char *text)
{
	size_t length;

	text += strspn(text, RAWPMU_BLANKS);
	length = strlen(text);
	while (length && strchr(RAWPMU_BLANKS, text[length - 1]))
		length--;
	text[length] = 0;
	return text;
}

void rawpmu_text_lower(char *text)
{
	/* Not tolower(): in a Turkish locale, 'I' does not become 'i'. */
	for (; *text; text++)
		if (*text >= 'A' && *text <= 'Z')
			*text += 'a' - 'A';
}

static bool read_digits(const char *text, const char *digits, int base,
			uint64_t *value)
{
	errno = 0;
	*value = strtoull(text, NULL, base);
	return *text && !text[strspn(text, digits)] && !errno;
}

bool rawpmu_text_hex(const char *text, uint64_t *value)
{
	if (!strncasecmp(text, "0x", 2))
		text += 2;
	return read_digits(text, "0123456789abcdefABCDEF", 16, value);
}

bool rawpmu_text_number(const char *text, uint64_t *value)
{
	if (!strncasecmp(text, "0x", 2))
		return rawpmu_text_hex(text, value);
	return read_digits(text, "0123456789", 10, value);
}
