// SPDX-License-Identifier: MIT
#include "json_text.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static json_t *filtered(const char *bytes)
{
	iconv_t filter = iconv_open("UTF-8//IGNORE", "UTF-8");
	size_t left = strlen(bytes), room = left;
	char *text, *end, *next = (char *)bytes;
	json_t *string = NULL;

	if ((intptr_t)filter == -1)
		return NULL;
	text = malloc(room + 1);
	if (text) {
		end = text;
		iconv(filter, &next, &left, &end, &room);
		string = json_stringn(text, end - text);
	}
	free(text);
	iconv_close(filter);
	return string;
}

json_t *rawpmu_json_text(const char *bytes)
{
	if (!bytes)
		return json_null();
	return json_string(bytes) ?: filtered(bytes);
}
