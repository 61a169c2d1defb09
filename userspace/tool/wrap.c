// SPDX-License-Identifier: MIT
#include "wrap.h"

#include <stdio.h>
#include <string.h>

#define COLUMNS 80

void print_wrapped(const char *lead, const char *text)
{
	static const char spaces[] = " \t\r\n";
	int indent = printf("%s", lead), column = indent;

	while (*(text += strspn(text, spaces))) {
		int length = (int)strcspn(text, spaces);

		if (column > indent && column + 1 + length > COLUMNS)
			column = printf("\n%*s", indent, "") - 1;
		column += printf("%s%.*s", column > indent ? " " : "", length,
				 text);
		text += length;
	}
	putchar('\n');
}
