// SPDX-License-Identifier: MIT
/* At -O0 the counter lives on the stack: a store and a reload in each turn. */
void loop(void)
{
	for (int i = 0; i < 25000; i++)
		;
}
