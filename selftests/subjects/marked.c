// SPDX-License-Identifier: MIT
/* A program for `rawpmu record`, in C that is C++ too. Its argument picks a scene. */
#include <pthread.h>
#include <rawpmu_region.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define REPEATS 100

RAWPMU_REGION(empty);
RAWPMU_REGION(nops);
RAWPMU_REGION(other);

static void mark_known(void)
{
	for (int i = 0; i < REPEATS; i++) {
		RAWPMU_BEGIN(empty);
		RAWPMU_END(empty);
		RAWPMU_BEGIN(nops);
		__asm__ __volatile__(".rept 25; nop; .endr");
		RAWPMU_END(nops);
	}
}

/* More values than the marks leave registers for. */
static unsigned long mix(unsigned long seed)
{
	unsigned long a = seed * 3, b = seed * 5, c = seed * 7, d = seed * 11;
	unsigned long e = seed * 13, f = seed * 17;

	for (int i = 0; i < REPEATS; i++) {
		RAWPMU_BEGIN(other);
		RAWPMU_KEEP(a);
		a += b ^ c;
		RAWPMU_KEEP(a);
		RAWPMU_END(other);
		b += c * d;
		c += d ^ e;
		d += e * f;
		e += f ^ a;
		f += a;
	}
	return a ^ b ^ c ^ d ^ e ^ f;
}

static void *visit(void *unused)
{
	RAWPMU_BEGIN(other);
	RAWPMU_END(other);
	return unused;
}

static void visit_in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, visit, NULL);
	pthread_join(thread, NULL);
}

static void play(const char *scene)
{
	if (!strcmp(scene, "fork")) {
		if (!fork()) {
			mark_known();
			_exit(0);
		}
		wait(NULL);
	} else if (!strcmp(scene, "turns")) {
		visit_in_thread();
		visit(NULL);
	} else if (!strcmp(scene, "overlap")) {
		RAWPMU_BEGIN(other);
		visit_in_thread();
		RAWPMU_END(other);
	} else if (!strcmp(scene, "unpaired")) {
		RAWPMU_END(other);
		RAWPMU_BEGIN(other);
		visit(NULL);
	} else if (!strcmp(scene, "kernel")) {
		RAWPMU_BEGIN(other);
		getppid();
		RAWPMU_END(other);
	} else if (!strcmp(scene, "migrate")) {
		cpu_set_t first;

		CPU_ZERO(&first);
		CPU_SET(0, &first);
		sched_setaffinity(0, sizeof(first), &first);
		visit(NULL);
	} else if (!strcmp(scene, "crash")) {
		abort();
	} else if (!strcmp(scene, "endless")) {
		for (;;)
			visit(NULL);
	} else if (!strcmp(scene, "mix")) {
		printf("%lx\n", mix(strlen(scene)));
	}
}

static void *spin(void *unused)
{
	for (;;)
		__asm__ __volatile__("");
	return unused;
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";
	pthread_t thread;

	/* For `rawpmu stat`: while (1) {}, in one thread or two. */
	if (!strcmp(scene, "spin-twice"))
		pthread_create(&thread, NULL, spin, NULL);
	if (!strncmp(scene, "spin", strlen("spin")))
		spin(NULL);
	mark_known();
	play(scene);
	return 0;
}
