/* SPDX-License-Identifier: MIT */
/*
 * Marks regions of a C or C++ program for `rawpmu record -- ./program`. There
 * is nothing to link, and without rawpmu the program runs as usual.
 *
 *	RAWPMU_REGION(parse);		// at file scope
 *
 *	RAWPMU_BEGIN(parse);
 *	tree = parse(text);
 *	RAWPMU_KEEP(tree);
 *	RAWPMU_END(parse);
 *
 * Memory accesses stay on their side of a mark. Work in registers alone does
 * not: RAWPMU_KEEP() an input after BEGIN, and the result before END.
 *
 * Different regions may nest; the outer one then includes the inner one's marks.
 * Processes may share a region. Threads may take turns in one, but if two are in
 * it at once, it is reported as not counted. All system calls are made before
 * main().
 */
#ifndef RAWPMU_REGION_H
#define RAWPMU_REGION_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define RAWPMU_REGION(name)                                                    \
	static struct rawpmu_region rawpmu_region_named_##name;                \
	__attribute__((                                                        \
		constructor(101))) static void rawpmu_region_join_##name(void) \
	{                                                                      \
		rawpmu_region_join(&rawpmu_region_named_##name, #name);        \
	}                                                                      \
	typedef char rawpmu_region_name_is_too_long_##name                     \
		[sizeof(#name) <= RAWPMU_REGION_NAME_SIZE ? 1 : -1]

#define RAWPMU_BEGIN(name) RAWPMU_REGION_OPEN(rawpmu_region_named_##name)
#define RAWPMU_END(name) RAWPMU_REGION_CLOSE(rawpmu_region_named_##name)

/*
 * RAWPMU_KEEP() makes the compiler compute a variable by this point, and assume
 * nothing about its value afterwards.
 */
#ifdef __clang__
#define RAWPMU_REGION_ANYWHERE "+r,m"
#else
#define RAWPMU_REGION_ANYWHERE "+m,r"
#endif
#define RAWPMU_KEEP(variable)                                           \
	__extension__({                                                 \
		__asm__ __volatile__(""                                 \
				     : RAWPMU_REGION_ANYWHERE(variable) \
				     :                                  \
				     : "memory");                       \
	})

/* The rest is private. Compiled programs depend on the shared layout. */

#define RAWPMU_REGION_VARIABLE "RAWPMU_REGIONS" /* a descriptor of the table */
#define RAWPMU_REGION_MAGIC 0x3152756d70776172ULL /* "rawpmuR1" */
#define RAWPMU_REGION_MAX 64
#define RAWPMU_REGION_NAME_SIZE 64
#define RAWPMU_REGION_COUNTERS 16
#define RAWPMU_REGION_READ_SIZE 20 /* bytes of code for one counter */
#define RAWPMU_REGION_PAGE 4096
/* A sample is a struct rawpmu_sample: three words, and then the counts. */
#define RAWPMU_REGION_HEAD_WORDS 3
#define RAWPMU_REGION_MIGRATED (1ULL << 35)
#define RAWPMU_REGION_KERNEL_RAN (1ULL << 40)
#define RAWPMU_REGION_CPU_SEGMENT 0x7b /* its limit has Linux's CPU number */

struct rawpmu_region_entry {
	uint64_t key; /* a hash of the name; 0 while free */
	uint64_t offset, capacity; /* of its samples in the file */
	uint64_t ended; /* may exceed the capacity */
	uint64_t unpaired; /* marks that lacked their other half */
	uint64_t overlaps; /* times that two threads were in it at once */
	uint64_t unmapped; /* processes that could not map the samples */
	char name[RAWPMU_REGION_NAME_SIZE];
};

struct rawpmu_region_table {
	uint64_t magic;
	uint64_t span; /* bytes of reads to run; 0 once the PMU is gone */
	uint64_t mask;
	uint32_t count, cpu;
	uint32_t has_kernel_counter,
		kernel_counter; /* a counter of the kernel's instructions */
	uint32_t indexes[RAWPMU_REGION_COUNTERS]; /* for RDPMC; the last `count` */
	uint64_t over_limit; /* regions past the limit */
	struct rawpmu_region_entry
		entries[1 + RAWPMU_REGION_MAX]; /* entry 0 is the empty region */
};

struct rawpmu_region {
	uintptr_t to_span; /* offset to table->span; 0 reads this zero instead */
	struct rawpmu_region_table *table;
	struct rawpmu_region_entry *entry;
	uint64_t *samples;
	uintptr_t thread; /* the thread that is in the region, or 0 */
	uint64_t tsc, kernel_counter, flags;
	uint64_t padding[8]; /* makes every displacement below 32 bits long */
	uint32_t indexes[RAWPMU_REGION_COUNTERS];
	uint64_t before[RAWPMU_REGION_COUNTERS], after[RAWPMU_REGION_COUNTERS];
};

/*
 * Jumps into a row of reads, so that only the counters in use are read. It is
 * one statement so that no optimisation level can change the window.
 */
/* clang-format off */
#define RAWPMU_REGION_READS \
	"lea %[state], %%rsi\n\t" \
	"mov (%%rsi), %%rax\n\t" \
	"lea 1f(%%rip), %%rcx\n\t" \
	"sub (%%rsi, %%rax), %%rcx\n\t" \
	"lfence\n\t" \
	"notrack jmp *%%rcx\n\t" \
	".irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n\t" \
	"mov %c[indexes] + 4 * \\i(%%rsi), %%ecx\n\t" \
	"rdpmc\n\t" \
	"mov %%eax, %c[counts] + 8 * \\i(%%rsi)\n\t" \
	"mov %%edx, %c[counts] + 8 * \\i + 4(%%rsi)\n\t" \
	".endr\n" \
	"1:\tlfence"

/*
 * There is no output operand and no do-while, because at -O0 they would put a
 * store and jumps into the window.
 */
#define RAWPMU_REGION_OPEN(region) __extension__({ \
	rawpmu_region_enter(&(region)); \
	__asm__ __volatile__(RAWPMU_REGION_READS \
		: \
		: [state] "m"(region), \
		  [indexes] "i"(offsetof(struct rawpmu_region, indexes)), \
		  [counts] "i"(offsetof(struct rawpmu_region, before)) \
		: "rax", "rcx", "rdx", "rsi", "cc", "memory"); \
})

/*
 * The call's argument is an output of the reads, so that the compiler cannot
 * move its set-up into the window.
 */
#define RAWPMU_REGION_CLOSE(region) __extension__({ \
	struct rawpmu_region *rawpmu_self; \
	__asm__ __volatile__(RAWPMU_REGION_READS \
		: "=&S"(rawpmu_self) \
		: [state] "m"(region), \
		  [indexes] "i"(offsetof(struct rawpmu_region, indexes)), \
		  [counts] "i"(offsetof(struct rawpmu_region, after)) \
		: "rax", "rcx", "rdx", "cc", "memory"); \
	rawpmu_region_leave(rawpmu_self); \
})
/* clang-format on */

#define RAWPMU_REGION_COUNT(counter) \
	__atomic_fetch_add(&(counter), 1, __ATOMIC_RELAXED)

/*
 * The timer's control: loops of known cost, timed beside the samples. A chain of
 * dependent instructions shows the clock. The NOPs fill the front end, and so
 * slow down if an SMT sibling is busy.
 */
#define RAWPMU_CONTROL_CYCLES 9000
#define RAWPMU_CONTROL_NOPS (128 * 123)

struct rawpmu_control {
	uint64_t chain, nops; /* TSC ticks, never 0 */
};

static inline uint64_t rawpmu_control_tsc(void)
{
	uint32_t low, high;

	__asm__ __volatile__("lfence; rdtsc; lfence" : "=a"(low), "=d"(high));
	return (uint64_t)high << 32 | low;
}

/* clang-format off */
#define RAWPMU_CONTROL_LOOP(turns, copies, instruction) __asm__ __volatile__( \
	"mov $" #turns ", %%ecx\n\t" \
	"jmp 1f\n\t" \
	".p2align 6\n" \
	"1:\t.rept " #copies "\n\t" instruction "\n\t.endr\n\t" \
	"dec %%ecx\n\t" \
	"jnz 1b" : : : "rax", "rcx", "rdx", "cc")
/* clang-format on */

static __attribute__((noinline, unused)) struct rawpmu_control
rawpmu_control_read(void)
{
	uint64_t start, added, multiplied, nops, end, overhead, chain;
	struct rawpmu_control control;

	overhead = rawpmu_control_tsc();
	start = rawpmu_control_tsc();
	/* One cycle on every CPU. Of two registers, since some add a constant in no time. */
	RAWPMU_CONTROL_LOOP(90, 100, "add %%rdx, %%rax");
	added = rawpmu_control_tsc();
	/* Three cycles on most CPUs and fewer on none. A sibling hardly slows it. */
	RAWPMU_CONTROL_LOOP(60, 50, "imul %%edx, %%eax");
	multiplied = rawpmu_control_tsc();
	/* 124 micro-operations a turn, and the jump crosses no 32-byte boundary. */
	RAWPMU_CONTROL_LOOP(128, 123, "nopl (%%rax)");
	nops = rawpmu_control_tsc();
	end = rawpmu_control_tsc();

	/* Each is the shorter of two, since a disturbance only adds time. */
	overhead = start - overhead < end - nops ? start - overhead :
						   end - nops;
	chain = added - start < multiplied - added ? added - start :
						     multiplied - added;
	control.chain = chain > overhead ? chain - overhead : 1;
	control.nops =
		nops - multiplied > overhead ? nops - multiplied - overhead : 1;
	return control;
}

static inline uintptr_t rawpmu_region_thread(void)
{
	uintptr_t thread;

	__asm__("mov %%fs:0, %0" : "=r"(thread));
	return thread;
}

/*
 * Returns the kernel's instruction count. On any other CPU than the measured
 * one, it flags the sample instead: a core of another type may lack the
 * counter, and RDPMC would then fault.
 */
static inline uint32_t
rawpmu_region_kernel_counter(struct rawpmu_region *region)
{
	const struct rawpmu_region_table *table = region->table;
	uint32_t limit, count = 0;

	__asm__ __volatile__("lsl %1, %0"
			     : "=r"(limit)
			     : "r"(RAWPMU_REGION_CPU_SEGMENT)
			     : "cc");
	if ((limit ^ table->cpu) & 0xfff)
		region->flags |= RAWPMU_REGION_MIGRATED;
	else if (table->has_kernel_counter)
		__asm__ __volatile__("rdpmc"
				     : "=a"(count)
				     : "c"(table->kernel_counter)
				     : "rdx");
	return count;
}

static __attribute__((noinline, unused)) void
rawpmu_region_enter(struct rawpmu_region *region)
{
	uintptr_t inside;

	if (!region->table || !region->table->span)
		return;
	inside = __atomic_exchange_n(&region->thread, rawpmu_region_thread(),
				     __ATOMIC_ACQUIRE);
	if (inside == rawpmu_region_thread())
		RAWPMU_REGION_COUNT(region->entry->unpaired);
	else if (inside)
		RAWPMU_REGION_COUNT(region->entry->overlaps);
	region->flags = 0;
	region->kernel_counter = rawpmu_region_kernel_counter(region);
	region->to_span = region->flags ? 0 :
					  (uintptr_t)&region->table->span -
						  (uintptr_t)region;
	region->tsc = __builtin_ia32_rdtsc();
}

static __attribute__((noinline, unused)) void
rawpmu_region_leave(struct rawpmu_region *region)
{
	const struct rawpmu_region_table *table = region->table;
	uint64_t tsc = __builtin_ia32_rdtsc(), slot, *sample;
	uint32_t i;

	if (!table || !table->span)
		return;
	if (rawpmu_region_kernel_counter(region) != region->kernel_counter &&
	    !region->flags)
		region->flags |= RAWPMU_REGION_KERNEL_RAN;
	if (region->thread != rawpmu_region_thread()) {
		RAWPMU_REGION_COUNT(*(region->thread ?
					      &region->entry->overlaps :
					      &region->entry->unpaired));
		return;
	}
	slot = RAWPMU_REGION_COUNT(region->entry->ended);
	if (slot < region->entry->capacity) {
		sample = region->samples +
			 slot * (RAWPMU_REGION_HEAD_WORDS + table->count);
		sample[0] = region->tsc;
		sample[1] = tsc - region->tsc;
		for (i = RAWPMU_REGION_COUNTERS - table->count;
		     i < RAWPMU_REGION_COUNTERS; i++)
			sample[RAWPMU_REGION_HEAD_WORDS + i + table->count -
			       RAWPMU_REGION_COUNTERS] =
				(region->after[i] - region->before[i]) &
				table->mask;
		/*
		 * Write the batch number last: it marks the sample as complete.
		 */
		__atomic_store_n(&sample[2], region->flags | 1,
				 __ATOMIC_RELEASE);
	}
	__atomic_store_n(&region->thread, 0, __ATOMIC_RELEASE);
}

/* Touches every page, so that recording a sample never faults. */
static inline int rawpmu_region_attach(struct rawpmu_region *region,
				       struct rawpmu_region_table *table,
				       struct rawpmu_region_entry *entry,
				       int fd)
{
	uint64_t words = entry->capacity *
			 (RAWPMU_REGION_HEAD_WORDS + table->count),
		 i;
	void *samples = mmap(NULL, words * sizeof(words),
			     PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			     (off_t)entry->offset);

	if (samples == MAP_FAILED) {
		RAWPMU_REGION_COUNT(entry->unmapped);
		return 0;
	}
	region->samples = (uint64_t *)samples;
	for (i = 0; i < words; i += RAWPMU_REGION_PAGE / sizeof(words))
		__atomic_fetch_or(&region->samples[i], 0, __ATOMIC_RELAXED);
	memcpy(region->indexes, table->indexes, sizeof(region->indexes));
	region->before[0] = 0;
	region->after[RAWPMU_REGION_COUNTERS - 1] = 0;
	region->entry = entry;
	region->table = table;
	return 1;
}

static inline void rawpmu_region_calibrate(struct rawpmu_region_table *table,
					   int fd)
{
	static struct rawpmu_region empty;

	if (table->entries->ended ||
	    !rawpmu_region_attach(&empty, table, table->entries, fd))
		return;
	while (table->span &&
	       table->entries->ended < table->entries->capacity) {
		RAWPMU_REGION_OPEN(empty);
		RAWPMU_REGION_CLOSE(empty);
	}
}

/*
 * Regions with the same name share an entry. The search takes no lock, which a
 * crash could leave held.
 */
static inline struct rawpmu_region_entry *
rawpmu_region_find(struct rawpmu_region_table *table, const char *name)
{
	uint64_t key = 0xcbf29ce484222325ULL, found; /* FNV-1a */
	size_t i;

	for (i = 0; name[i]; i++)
		key = (key ^ (unsigned char)name[i]) * 0x100000001b3ULL;
	for (i = 1; i <= RAWPMU_REGION_MAX; i++) {
		found = 0;
		if (__atomic_compare_exchange_n(&table->entries[i].key, &found,
						key, 0, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			memcpy(table->entries[i].name, name, strlen(name));
		if (!found || found == key)
			return &table->entries[i];
	}
	RAWPMU_REGION_COUNT(table->over_limit);
	return NULL;
}

/* The descriptor may have been closed on the way, and its number used again. */
static inline struct rawpmu_region_table *rawpmu_region_map_table(int fd)
{
	struct rawpmu_region_table *table;
	struct stat file;

	if (fstat(fd, &file) || !S_ISREG(file.st_mode) ||
	    file.st_size < (off_t)sizeof(*table))
		return NULL;
	table = (struct rawpmu_region_table *)mmap(NULL, sizeof(*table),
						   PROT_READ | PROT_WRITE,
						   MAP_SHARED, fd, 0);
	if ((void *)table == MAP_FAILED)
		return NULL;
	if (table->magic == RAWPMU_REGION_MAGIC)
		return table;
	munmap(table, sizeof(*table));
	return NULL;
}

static __attribute__((noinline, unused)) void
rawpmu_region_join(struct rawpmu_region *region, const char *name)
{
	const char *variable = getenv(RAWPMU_REGION_VARIABLE);
	int saved_errno = errno,
	    fd = variable ? (int)strtol(variable, NULL, 10) : -1;
	struct rawpmu_region_table *table =
		variable ? rawpmu_region_map_table(fd) : NULL;
	struct rawpmu_region_entry *entry =
		table ? rawpmu_region_find(table, name) : NULL;

	if (entry && rawpmu_region_attach(region, table, entry, fd))
		rawpmu_region_calibrate(table, fd);
	errno = saved_errno;
}

#endif
