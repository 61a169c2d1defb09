// SPDX-License-Identifier: MIT
/* Without libc, whose start-up has stores of its own. */
void _start(void)
{
	while (1)
		;
}
