// SPDX-License-Identifier: MIT
/*
 * Every ioctl, as a program built for release 0.1.0 calls it. Each argument ends
 * at an inaccessible page, so a call fails if the module reads or writes more
 * than it was given.
 */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "fixture.h"

#ifdef _UAPI_RAWPMU_H
#error "This test must see only the released rawpmu.h."
#endif
#include "released/0.1.0/rawpmu.h"

#define PAGE 4096
#define SAMPLES 16
#define INSTRUCTIONS 0xc0
#define BRANCHES (is_amd() ? 0xc2 : 0xc4)
#define BOTH_RINGS (RAWPMU_SELECT_KERNEL | RAWPMU_SELECT_USER)

/* Returns zeros that end at an inaccessible page. */
static void *at_page_end(size_t size)
{
	char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(size <= PAGE && pages != MAP_FAILED);
	must(!mprotect(pages + PAGE, PAGE, PROT_NONE));
	return pages + PAGE - size;
}

static void *new_argument(size_t size)
{
	struct rawpmu_head *head = at_page_end(size);

	head->size = size;
	return head;
}

/* Returns 0 or an errno. */
static int call(int fd, unsigned long request, void *arg)
{
	return ioctl(fd, request, arg) ? errno : 0;
}

static int open_device(void)
{
	int fd = open(RAWPMU_DEVICE, O_RDWR);

	must(fd >= 0);
	return fd;
}

static int open_and_claim(void)
{
	struct rawpmu_claim *claim = new_argument(sizeof(*claim));
	int fd = open_device();

	file_try_write(WATCHDOG, "0");
	must(!call(fd, RAWPMU_IOC_CLAIM, claim));
	must(claim->state == RAWPMU_STATE_EXCLUSIVE ||
	     claim->state == RAWPMU_STATE_ADVISORY);
	return fd;
}

static struct rawpmu_counter_set instructions_and_branches(void)
{
	return (struct rawpmu_counter_set){
		.count = 2,
		.counters = { { .index = 0,
				.config = INSTRUCTIONS | BOTH_RINGS },
			      { .index = 1, .config = BRANCHES | BOTH_RINGS } },
	};
}

static struct rawpmu_prepare *new_run(uint32_t routine_count)
{
	struct rawpmu_prepare *run = new_argument(sizeof(*run));

	run->cpu = measured_cpu();
	run->capacity = SAMPLES;
	run->routine_count = routine_count;
	run->set = instructions_and_branches();
	return run;
}

/* Samples a routine, and returns one counter's least valid count. */
static double least_count(int fd, const struct rawpmu_prepare *run,
			  uint32_t routine, int counter)
{
	struct rawpmu_sampling *sampling = new_argument(sizeof(*sampling));
	const char *buffer =
		mmap(NULL, run->buffer_size, PROT_READ, MAP_SHARED, fd, 0);
	uint64_t least = UINT64_MAX;

	sampling->routine = routine;
	sampling->count = SAMPLES;
	must(buffer != MAP_FAILED && !call(fd, RAWPMU_IOC_SAMPLE, sampling));
	must(sampling->first == SAMPLES && !sampling->count);
	for (size_t i = 0; i < SAMPLES; i++) {
		const struct rawpmu_sample *sample =
			(const void *)(buffer + i * run->sample_size);

		if (!(sample->flags & RAWPMU_SAMPLE_VOID) &&
		    sample->counts[counter] < least)
			least = sample->counts[counter];
	}
	must(least != UINT64_MAX);
	return least;
}

PMU_TEST(info_takes_every_size_from_the_released_one_up)
{
	struct rawpmu_info *released = new_argument(sizeof(*released));
	int fd = open_device();

	ASSERT_EQ(0, call(fd, RAWPMU_IOC_INFO, released));
	EXPECT_EQ(is_amd() ? RAWPMU_VENDOR_AMD : RAWPMU_VENDOR_INTEL,
		  released->vendor);
	EXPECT_TRUE(released->features & RAWPMU_FEATURE_RUN);
	EXPECT_GT(released->arena_size, 0);
	EXPECT_NE(0, released->brand[0]);
	for (size_t size = sizeof(*released); size <= RAWPMU_MAX_ARG_SIZE;
	     size++) {
		struct rawpmu_info *info = new_argument(size);

		ASSERT_EQ(0, call(fd, RAWPMU_IOC_INFO, info));
		ASSERT_EQ(size, info->head.size);
		ASSERT_STREQ(released->brand, info->brand);
	}
}

PMU_TEST(a_size_that_was_never_released_is_refused)
{
	static const size_t sizes[] = {
		[_IOC_NR(RAWPMU_IOC_INFO)] = sizeof(struct rawpmu_info),
		[_IOC_NR(RAWPMU_IOC_CLAIM)] = sizeof(struct rawpmu_claim),
		[_IOC_NR(RAWPMU_IOC_PREPARE)] = sizeof(struct rawpmu_prepare),
		[_IOC_NR(RAWPMU_IOC_SAMPLE)] = sizeof(struct rawpmu_sampling),
		[_IOC_NR(RAWPMU_IOC_START)] = sizeof(struct rawpmu_start),
		[_IOC_NR(RAWPMU_IOC_SNAPSHOT)] = sizeof(struct rawpmu_read),
		[_IOC_NR(RAWPMU_IOC_STOP)] = sizeof(struct rawpmu_read),
		[_IOC_NR(RAWPMU_IOC_REGISTERS)] =
			sizeof(struct rawpmu_registers),
		[_IOC_NR(RAWPMU_IOC_ROOM)] = sizeof(struct rawpmu_room),
	};
	int fd = open_device();

	for (size_t nr = 0; nr < LENGTH(sizes); nr++) {
		struct rawpmu_head *head = new_argument(sizes[nr] - 1);

		EXPECT_EQ(EINVAL, call(fd, RAWPMU_IOC(nr), head));
		EXPECT_EQ(RAWPMU_REASON_LIMIT, head->reason);
		EXPECT_EQ(EINVAL, call(fd, RAWPMU_IOC(nr),
				       new_argument(sizeof(head->size))));
	}
}

PMU_TEST(registers_are_listed)
{
	struct rawpmu_registers *list = new_argument(sizeof(*list));
	int selects = 0;

	list->cpu = measured_cpu();
	ASSERT_EQ(0, call(open_device(), RAWPMU_IOC_REGISTERS, list));
	for (uint32_t i = 0; i < list->count; i++)
		selects += list->registers[i].msr == MSR_SELECT(0) ||
			   list->registers[i].msr == MSR_SELECT(1);
	EXPECT_EQ(2, selects);
}

PMU_TEST(a_snippet_is_measured)
{
	struct rawpmu_prepare *run = new_run(2);
	int fd = open_and_claim();

	for (int i = 0; i < 2; i++)
		run->routines[i] = (struct rawpmu_routine){
			.body = (uintptr_t) "\x90\xeb\x00", /* nop; jmp .+2 */
			.body_size = 3,
			.copies = 100 * (i + 1),
		};
	ASSERT_EQ(0, call(fd, RAWPMU_IOC_PREPARE, run));
	EXPECT_ABOUT(200,
		     least_count(fd, run, 1, 0) - least_count(fd, run, 0, 0));
	EXPECT_ABOUT(100,
		     least_count(fd, run, 1, 1) - least_count(fd, run, 0, 1));
}

PMU_TEST(a_function_in_an_image_is_measured)
{
	struct rawpmu_room *room = new_argument(sizeof(*room));
	struct rawpmu_prepare *run = new_run(2);
	int fd = open_and_claim();

	ASSERT_EQ(0, call(fd, RAWPMU_IOC_ROOM, room));
	EXPECT_GT(room->data_size, 0);
	run->image.text = (uintptr_t) "\x90\xc3"; /* nop; ret */
	run->image.text_size = 2;
	for (int i = 0; i < 2; i++)
		run->routines[i] = (struct rawpmu_routine){
			.flags = RAWPMU_ROUTINE_CALLS,
			.body = room->text_address,
			.copies = 100 * (i + 1),
		};
	ASSERT_EQ(0, call(fd, RAWPMU_IOC_PREPARE, run));
	EXPECT_ABOUT(300,
		     least_count(fd, run, 1, 0) - least_count(fd, run, 0, 0));
}

PMU_TEST(a_fault_of_the_partner_is_described)
{
	struct rawpmu_sampling *sampling = new_argument(sizeof(*sampling));
	struct rawpmu_prepare *run = new_run(1);
	int fd = open_and_claim();

	run->routines[0].flags = RAWPMU_ROUTINE_PARTNERED;
	run->partner = (struct rawpmu_partner){
		.code = (uintptr_t) "\x90\x0f\x0b", /* nop; ud2 */
		.size = 3,
		.cpu = other_cpu(),
	};
	ASSERT_EQ(0, call(fd, RAWPMU_IOC_PREPARE, run));
	sampling->count = 1;
	ASSERT_EQ(ECANCELED, call(fd, RAWPMU_IOC_SAMPLE, sampling));
	EXPECT_EQ(RAWPMU_REASON_FAULT, sampling->head.reason);
	EXPECT_EQ(6, sampling->fault.vector); /* invalid opcode */
	EXPECT_EQ(RAWPMU_FAULT_PARTNER, sampling->fault.flags);
	EXPECT_EQ(1, sampling->fault.offset);
	EXPECT_NE(0, sampling->fault.areas[RAWPMU_AREAS - 1]);
}

PMU_TEST(counters_run_freely_on_two_cpus)
{
	struct rawpmu_snapshot *snapshots = at_page_end(2 * sizeof(*snapshots));
	struct rawpmu_start *start = new_argument(sizeof(*start));
	struct rawpmu_read *reading = new_argument(sizeof(*reading));
	uint32_t *cpus = at_page_end(2 * sizeof(*cpus));
	int fd = open_and_claim();
	uint64_t branches;

	cpus[0] = other_cpu();
	cpus[1] = measured_cpu();
	start->cpus = (uintptr_t)cpus;
	start->cpu_count = 2;
	start->set = instructions_and_branches();
	reading->cpus = (uintptr_t)cpus;
	reading->cpu_count = 2;
	reading->snapshots = (uintptr_t)snapshots;

	pin_to(cpus[1]);
	ASSERT_EQ(0, call(fd, RAWPMU_IOC_START, start));
	ASSERT_EQ(0, call(fd, RAWPMU_IOC_SNAPSHOT, reading));
	branches = snapshots[1].counts[1];
	spin(1000000);
	ASSERT_EQ(0, call(fd, RAWPMU_IOC_STOP, reading));
	EXPECT_EQ(cpus[0], snapshots[0].cpu);
	EXPECT_EQ(cpus[1], snapshots[1].cpu);
	EXPECT_GE(snapshots[1].counts[1], branches + 1000000);
	EXPECT_EQ(EBADFD, call(fd, RAWPMU_IOC_SNAPSHOT, reading));
	EXPECT_EQ(RAWPMU_REASON_NOT_COUNTING, reading->head.reason);
}

TEST_HARNESS_MAIN
