// SPDX-License-Identifier: MIT
/* Functions for `rawpmu run --call`. One that finds something wrong traps. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const unsigned char primes[] = { 2, 3, 5, 7, 11, 13, 17, 19 };
static const char *const words[] = { "zero", "one", "two" };
static volatile size_t two = 2;
static char text[64];
static unsigned int setups, calls;
int *volatile nowhere;

static void require(int condition)
{
	if (!condition)
		__builtin_trap();
}

/* 1 + 2 * turns instructions, of which `turns` are branches. */
#define SPIN(turns)                                                \
	({                                                         \
		asm volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" \
			     :                                     \
			     : "i"(turns)                          \
			     : "ecx", "cc");                       \
	})

void spin(void)
{
	SPIN(10);
}

void slow_setup(void)
{
	SPIN(500000);
}

void count_setup(void)
{
	calls = setups++;
}

/* Constants, pointers in constants, initialised and zeroed variables. */
void use_data(void)
{
	require(primes[two] == 5 && words[two][1] == 'w' && !text[two]);
	require(++calls == setups);
}

void use_strings(void)
{
	size_t six = 3 * two;

	memset(text, 0, six * 8);
	memset(text, 'x', six);
	memcpy(text, words[0], two + 2);
	require(!memcmp(text, "zeroxx", six) && strlen(text) == six);
	memmove(text + 1, text, six);
	require(!memcmp(text, "zzeroxx", six + 1));
	memmove(text, text + two, six);
	require(!memcmp(text, "eroxx", six) &&
		memchr(text, 'o', six) == text + 2);
	require(memcmp(text, "es", two) < 0 && memcmp(text, "ea", two) > 0);
	require(!memchr(text, 'e', two - 2) && !memchr(text, 'q', six));
	/* This division calls into libgcc. */
	require(((__uint128_t)six << 70) / ((__uint128_t)two << 70 | two) == 2);
}

void use_libc(void)
{
	snprintf(text, sizeof(text), "%zu", two);
	require(strtol(text, NULL, 10) == 2);
}

/* 200 instructions longer on every tenth call. */
void every_tenth(void)
{
	SPIN(100);
	if (++calls % 10 == 0)
		SPIN(100);
}

/* Its branches tell where the stack is, in steps of 16 bytes up to 64 KiB. */
void stack_offset(void)
{
	size_t turns = (size_t)__builtin_frame_address(0) / 16 % 4096 + 1;

	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
}

static __attribute__((noinline)) void inner(void)
{
	asm volatile("nop; nop; ud2");
}

void crash(void)
{
	inner();
	calls++;
}

void write_null(void)
{
	*nowhere = 1;
}

void crash_in_libc(void)
{
	calls = strtol((char *)nowhere, NULL, 10);
}

void recurse(void)
{
	volatile char frame[4000];

	frame[0] = 1;
	if (two)
		recurse();
	frame[1] = frame[0];
}

void endless(void)
{
	asm volatile("nop; 1: jmp 1b");
}

void leave(void)
{
	exit(7);
}

void give_up(void)
{
	abort();
}

void chatter(void)
{
	puts("chatter");
}

int optimised_away(void)
{
	int sum = 0;

	for (int i = 0; i < 1000; i++)
		sum += i;
	return sum;
}
