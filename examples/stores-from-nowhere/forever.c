// SPDX-License-Identifier: MIT
int main(void)
{
	while (1)
		;
}
