// SPDX-License-Identifier: GPL-2.0-only
/*
 * Why the PMU model can be trusted: Linux's own driver and the real perf agree
 * with it, it refuses what silicon refuses, and its control MSRs work.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <cpuid.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <x86intrin.h>

#include "kselftest_harness.h"
#include "model_control.h"

#define BIT(n) (1ull << (n))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define MSR_SMI_COUNT 0x34
#define MSR_COUNTER(i) (0xc1 + (i))
#define MSR_TSX_FORCE_ABORT 0x10f
#define MSR_SELECT(i) (0x186 + (i))
#define MSR_OFFCORE_0 0x1a6
#define MSR_DEBUGCTL 0x1d9
#define MSR_FIXED_COUNTER(i) (0x309 + (i))
#define MSR_FIXED_CONTROL 0x38d
#define MSR_GLOBAL_STATUS 0x38e
#define MSR_GLOBAL_CONTROL 0x38f
#define MSR_STATUS_RESET 0x390
#define MSR_IN_USE 0x392
#define MSR_FRONTEND 0x3f7
#define MSR_FULL_WIDTH_COUNTER(i) (0x4c1 + (i))
#define MSR_S_CET 0x6a2

#define SELECT_USER BIT(16)
#define SELECT_KERNEL BIT(17)
#define SELECT_INTERRUPT BIT(20)
#define SELECT_ENABLE BIT(22)
#define FIXED_USER(i) (0x2ull << 4 * (i))
#define GLOBAL_FIXED(i) BIT(32 + (i))
#define RDPMC_FIXED(i) (BIT(30) + (i))
#define FREEZE_IN_SMM BIT(14)
#define CET_ENDBR_ENABLE BIT(2)

#define INSTRUCTIONS 0x00c0
#define BRANCHES 0x00c4
#define LOADS 0x81d0
#define STORES 0x82d0
#define OFFCORE_RESPONSE_0 0x01b7

#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"
#define PERF_DRIVER "/sys/bus/event_source/devices/cpu"
#define SYSLOG_READ_ALL 3

/* Stated here again, not shared with the model, so that a slip in either shows. */
static const struct shape {
	const char *name;
	const char *driver; /* as Linux announces it */
	unsigned int model, version, general, fixed, width;
	uint16_t restricted_event;
	unsigned int wrong_counter, right_counter;
} shapes[] = {
	{ "core2", "Core2 events", 23, 2, 2, 3, 40, 0x0012, 0, 1 },
	{ "ivybridge", "IvyBridge events", 58, 3, 4, 3, 48, 0x0148, 0, 2 },
	{ "haswell", "Haswell events", 60, 3, 4, 3, 48, 0x0148, 0, 2 },
	{ "haswell8", "Haswell events", 60, 3, 8, 3, 48, 0x01d1, 4, 3 },
	{ "skylake", "Skylake events", 94, 4, 4, 3, 48, 0x01c0, 0, 1 },
	{ "tigerlake", "Icelake events", 140, 5, 8, 4, 48, 0x0148, 4, 3 },
	{ "virtual", "Haswell events", 60, 3, 4, 3, 48, 0x0148, 0, 2 },
	{ "nopmu", NULL, 60, 0, 0, 0, 0, 0, 0, 0 },
};

static const struct shape *shape;
static int msr_fd;

static bool shape_is(const char *name)
{
	return !strcmp(shape->name, name);
}

static bool msr_exists(uint32_t msr)
{
	uint64_t value;

	return pread(msr_fd, &value, sizeof(value), msr) == sizeof(value);
}

static bool msr_accepts(uint32_t msr, uint64_t value)
{
	return pwrite(msr_fd, &value, sizeof(value), msr) == sizeof(value);
}

static void give_up(const char *what, uint32_t msr)
{
	ksft_print_msg("cannot %s MSR %#x\n", what, msr);
	abort();
}

static uint64_t rdmsr(uint32_t msr)
{
	uint64_t value;

	if (pread(msr_fd, &value, sizeof(value), msr) != sizeof(value))
		give_up("read", msr);
	return value;
}

static void wrmsr(uint32_t msr, uint64_t value)
{
	if (!msr_accepts(msr, value))
		give_up("write", msr);
}

/* Writes a one-digit setting and returns the old one, or 0 if there is no such setting. */
static char swap_setting(const char *path, char digit)
{
	int fd = open(path, O_RDWR);
	char old = 0;

	if (fd < 0)
		return 0;
	if (pread(fd, &old, 1, 0) != 1 || pwrite(fd, &digit, 1, 0) != 1)
		old = 0;
	close(fd);
	return old;
}

/* The boot messages. A test runs in a process of its own, so nothing is freed. */
static const char *kernel_log(void)
{
	static char text[1 << 20];

	klogctl(SYSLOG_READ_ALL, text, sizeof(text) - 1);
	return text;
}

/* Each turn is 4 instructions: 1 branch, 1 load and 1 store. */
static void known_loop(unsigned long turns)
{
	unsigned long cell = 0;

	asm volatile("1: mov %1, %%rax; mov %%rax, %1; dec %0; jnz 1b"
		     : "+r"(turns), "+m"(cell)
		     :
		     : "rax", "cc");
}

/* What counter @index sees of @code and of the 3 instructions that belong to RDPMC. */
#define WINDOW_INSTRUCTIONS 3
#define COUNT(index, code)                                                  \
	({                                                                  \
		static _Alignas(64) char scratch[512];                      \
		char *from = scratch, *to = scratch + 256;                  \
		uint32_t count;                                             \
		asm volatile("mov %3, %%ecx; rdpmc; mov %%eax, %%r8d;" code \
			     "; mov %3, %%ecx; rdpmc; sub %%r8d, %%eax"     \
			     : "=&a"(count), "+S"(from), "+D"(to)           \
			     : "r"((uint32_t)(index))                       \
			     : "rcx", "rdx", "r8", "xmm0", "cc", "memory"); \
		count;                                                      \
	})

static void count_in_user_mode(unsigned int counter, uint64_t event)
{
	wrmsr(MSR_SELECT(counter), event | SELECT_USER | SELECT_ENABLE);
}

static uint64_t all_counters(void)
{
	return (BIT(shape->general) - 1) | (BIT(shape->fixed) - 1) << 32;
}

static sigjmp_buf after_fault;

static void leave_fault(int signal)
{
	siglongjmp(after_fault, signal);
}

static bool rdpmc_faults(uint32_t index)
{
	signal(SIGSEGV, leave_fault);
	if (sigsetjmp(after_fault, 1))
		return true;
	asm volatile("rdpmc" : : "c"(index) : "rax", "rdx");
	return false;
}

TEST(cpu_is_the_shape)
{
	unsigned int eax, ebx, ecx, edx, brand[13] = {};

	__cpuid(1, eax, ebx, ecx, edx);
	EXPECT_EQ(6, eax >> 8 & 0xf);
	EXPECT_EQ(shape->model, (eax >> 4 & 0xf) | (eax >> 12 & 0xf0));
	EXPECT_EQ(shape_is("virtual"), ecx >> 31);
	EXPECT_EQ(!shape_is("core2"), !!(ecx & bit_OSXSAVE));

	__cpuid(0xa, eax, ebx, ecx, edx);
	EXPECT_EQ(shape->version | shape->general << 8 | shape->width << 16,
		  eax & 0xffffff);
	EXPECT_EQ(shape->fixed, edx & 0x1f);

	for (unsigned int i = 0, *part = brand; i < 3; i++, part += 4)
		__cpuid(0x80000002 + i, part[0], part[1], part[2], part[3]);
	EXPECT_NE(NULL, strstr((char *)brand, "emulated"));
	EXPECT_EQ(MODEL_MAGIC, rdmsr(MODEL_MSR_MAGIC));
	EXPECT_FALSE(msr_exists(MODEL_MSR_ABSENT));
}

TEST(linux_binds_its_driver)
{
	const char *log = kernel_log();

	if (!shape->version) {
		EXPECT_NE(0, access(PERF_DRIVER, F_OK));
		EXPECT_FALSE(msr_exists(MSR_SELECT(0)));
		EXPECT_FALSE(msr_exists(MSR_GLOBAL_CONTROL));
		return;
	}
	EXPECT_EQ(0, access(PERF_DRIVER, F_OK));
	EXPECT_NE(NULL, strstr(log, shape->driver));
	EXPECT_EQ(!shape_is("core2"), !!strstr(log, "full-width counters"));
	EXPECT_NE(NULL, strstr(log, "NMI watchdog: Enabled"));
}

TEST(linux_enables_ibt)
{
	if (!shape_is("tigerlake")) {
		EXPECT_FALSE(msr_exists(MSR_S_CET));
		return;
	}
	if (!strstr(kernel_log(), "CET detected"))
		SKIP(return, "this kernel does not use IBT");
	/* Linux leaves it on only if its own test of a missing ENDBR faulted. */
	EXPECT_EQ(CET_ENDBR_ENABLE, rdmsr(MSR_S_CET));
}

TEST(perf_stat_counts_a_known_loop)
{
	/* The rest of the process, mostly the dynamic linker, stays below 1% of the loop. */
	const unsigned long turns = 20000000,
			    expected[] = { 4 * turns, turns, turns, turns };
	static const char *const events[] = { "instructions:u", "branches:u",
					      "r81d0:u", "r82d0:u" };
	size_t at_once = shape->general > 2 ? 4 : 2;
	char command[256];
	FILE *perf;

	if (!shape->version)
		SKIP(return, "no PMU");
	snprintf(
		command, sizeof(command),
		"exec perf stat -x, --log-fd 1 -e %s,%s%s /proc/%d/exe --loop %lu",
		events[0], events[1], at_once > 2 ? ",r81d0:u,r82d0:u" : "",
		getpid(), turns);
	perf = popen(command, "r");
	ASSERT_NE(NULL, perf);
	for (size_t i = 0; i < at_once; i++) {
		unsigned long count;
		char event[32];

		ASSERT_EQ(2,
			  fscanf(perf, "%lu,,%31[^,]%*[^\n]", &count, event));
		EXPECT_STREQ(events[i], event);
		EXPECT_GE(count, expected[i]);
		EXPECT_LE(count, expected[i] + expected[i] / 100);
	}
	EXPECT_EQ(0, pclose(perf));
}

TEST(overflow_interrupts_reach_perf)
{
	const unsigned int period = 1000000, periods = 10;
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.sample_period = period,
		.exclude_kernel = 1,
	};
	struct perf_event_mmap_page *ring;
	int fd;

	if (!shape->version)
		SKIP(return, "no PMU");
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	ASSERT_GE(fd, 0);
	ring = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		    fd, 0);
	ASSERT_NE(MAP_FAILED, ring);
	known_loop(period * periods + period / 2);
	/* With no sample_type, a sample is a bare header. */
	EXPECT_EQ(periods * sizeof(struct perf_event_header),
		  __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE));
}

/* Tests that program the PMU by hand, with perf's watchdog out of the way. */
FIXTURE(bare)
{
	char watchdog, rdpmc;
	uint64_t fixed_control, global_control, debugctl;
};

FIXTURE_SETUP(bare)
{
	if (!shape->version)
		SKIP(return, "no PMU");
	self->watchdog = swap_setting(WATCHDOG, '0');
	self->rdpmc = swap_setting(PERF_DRIVER "/rdpmc", '2');
	self->fixed_control = rdmsr(MSR_FIXED_CONTROL);
	self->global_control = rdmsr(MSR_GLOBAL_CONTROL);
	self->debugctl = rdmsr(MSR_DEBUGCTL);
	wrmsr(MSR_FIXED_CONTROL, 0);
	wrmsr(MSR_GLOBAL_CONTROL, all_counters());
}

FIXTURE_TEARDOWN(bare)
{
	if (!shape->version)
		return;
	for (unsigned int i = 0; i < shape->general; i++)
		wrmsr(MSR_SELECT(i), 0);
	msr_accepts(MSR_OFFCORE_0, 0);
	wrmsr(MODEL_MSR_MISCOUNT, 0);
	wrmsr(MSR_DEBUGCTL, self->debugctl);
	wrmsr(MSR_FIXED_CONTROL, self->fixed_control);
	wrmsr(MSR_GLOBAL_CONTROL, self->global_control);
	wrmsr(MSR_STATUS_RESET, all_counters());
	swap_setting(PERF_DRIVER "/rdpmc", self->rdpmc);
	swap_setting(WATCHDOG, self->watchdog);
}

#define EXPECT_COUNTS(code, instructions, branches, loads, stores) \
	do {                                                       \
		count_in_user_mode(0, INSTRUCTIONS);               \
		count_in_user_mode(1, BRANCHES);                   \
		EXPECT_EQ(WINDOW_INSTRUCTIONS + (instructions),    \
			  COUNT(0, code));                         \
		EXPECT_EQ(branches, COUNT(1, code));               \
		count_in_user_mode(0, LOADS);                      \
		count_in_user_mode(1, STORES);                     \
		EXPECT_EQ(loads, COUNT(0, code));                  \
		EXPECT_EQ(stores, COUNT(1, code));                 \
	} while (0)

TEST_F(bare, counts_are_exact)
{
	/* The first store to the scratch area faults, and must count once all the same. */
	EXPECT_COUNTS("movb $1, (%%rdi)", 1, 0, 0, 1);
	EXPECT_COUNTS("pause; lfence; nopl (%%rsi)", 3, 0, 0, 0);
	EXPECT_COUNTS("mov $9, %%ecx; 1: loop 1b", 10, 9, 0, 0);
	EXPECT_COUNTS(
		"sub $128, %%rsp; call 1f; jmp 2f; 1: ret; 2: add $128, %%rsp",
		5, 3, 1, 1);
	EXPECT_COUNTS(
		"incl (%%rsi); lock incl (%%rsi); lock cmpxchg16b (%%rdi)", 3,
		0, 3, 3);
	EXPECT_COUNTS("movups (%%rsi), %%xmm0; movups %%xmm0, (%%rdi)", 2, 0, 1,
		      1);
	EXPECT_COUNTS("mov $50, %%ecx; rep movsb", 2, 0, 50, 50);
	EXPECT_COUNTS("xor %%ecx, %%ecx; rep movsb", 2, 0, 0, 0);
	EXPECT_COUNTS("mov $50, %%ecx; repne cmpsb", 2, 0, 2, 0);
}

TEST_F(bare, every_counter_counts)
{
	const unsigned int cycles = WINDOW_INSTRUCTIONS + 1 + 2 * 20000;
	uint32_t reference;

	for (unsigned int i = 0; i < shape->general; i++) {
		count_in_user_mode(i, INSTRUCTIONS);
		EXPECT_EQ(WINDOW_INSTRUCTIONS + 1, COUNT(i, "nop"));
	}
	wrmsr(MSR_FIXED_CONTROL, FIXED_USER(0) | FIXED_USER(1) | FIXED_USER(2));
	EXPECT_EQ(WINDOW_INSTRUCTIONS + 1, COUNT(RDPMC_FIXED(0), "nop"));
	EXPECT_EQ(cycles,
		  COUNT(RDPMC_FIXED(1), "mov $20000, %%ecx; 1: loop 1b"));
	reference = COUNT(RDPMC_FIXED(2), "mov $20000, %%ecx; 1: loop 1b");
	EXPECT_EQ(0, reference % MODEL_REF_CYCLES_PER_TICK);
	EXPECT_LE(abs((int)(reference - cycles * 4 / 5)),
		  MODEL_REF_CYCLES_PER_TICK);

	wrmsr(MSR_GLOBAL_CONTROL, 0);
	EXPECT_EQ(0, COUNT(0, "nop"));
	EXPECT_EQ(0, COUNT(RDPMC_FIXED(0), "nop"));
}

TEST_F(bare, unmodelled_events_name_themselves)
{
	count_in_user_mode(shape->right_counter, shape->restricted_event);
	count_in_user_mode(shape->wrong_counter, shape->restricted_event);
	EXPECT_EQ(WINDOW_INSTRUCTIONS *
			  model_unmodelled_rate(shape->restricted_event, 0),
		  COUNT(shape->right_counter, ""));
	EXPECT_EQ(0, COUNT(shape->wrong_counter, ""));

	if (shape_is("core2"))
		return;
	wrmsr(MSR_OFFCORE_0, 0x10001);
	count_in_user_mode(0, OFFCORE_RESPONSE_0);
	EXPECT_EQ(WINDOW_INSTRUCTIONS *
			  model_unmodelled_rate(OFFCORE_RESPONSE_0, 0x10001),
		  COUNT(0, ""));
}

TEST_F(bare, absent_registers_fault)
{
	EXPECT_FALSE(msr_exists(MSR_SELECT(shape->general)));
	EXPECT_FALSE(msr_exists(MSR_COUNTER(shape->general)));
	EXPECT_FALSE(msr_exists(MSR_FIXED_COUNTER(shape->fixed)));
	EXPECT_EQ(!shape_is("core2"), msr_exists(MSR_FULL_WIDTH_COUNTER(0)));
	EXPECT_EQ(!shape_is("core2"), msr_exists(MSR_SMI_COUNT));
	EXPECT_EQ(!shape_is("core2"), msr_exists(MSR_OFFCORE_0));
	EXPECT_EQ(shape_is("skylake"), msr_exists(MSR_TSX_FORCE_ABORT));
	EXPECT_EQ(shape->version >= 4, msr_exists(MSR_FRONTEND));
	EXPECT_EQ(shape->version >= 4, msr_exists(MSR_IN_USE));
}

TEST_F(bare, reserved_bits_fault)
{
	EXPECT_FALSE(msr_accepts(MSR_SELECT(0), BIT(32)));
	EXPECT_FALSE(msr_accepts(MSR_FIXED_CONTROL, FIXED_USER(shape->fixed)));
	EXPECT_FALSE(msr_accepts(MSR_GLOBAL_CONTROL, BIT(shape->general)));
	EXPECT_FALSE(
		msr_accepts(MSR_GLOBAL_CONTROL, GLOBAL_FIXED(shape->fixed)));
	EXPECT_FALSE(msr_accepts(MSR_GLOBAL_STATUS, 0));
	EXPECT_FALSE(msr_accepts(MSR_FIXED_COUNTER(0), BIT(shape->width)));
	EXPECT_FALSE(msr_accepts(MSR_FULL_WIDTH_COUNTER(0), BIT(shape->width)));
	EXPECT_FALSE(msr_accepts(MSR_OFFCORE_0, BIT(63)));
	EXPECT_FALSE(msr_accepts(MSR_FRONTEND, BIT(3)));
}

TEST_F(bare, rdpmc_checks_index_and_permission)
{
	EXPECT_FALSE(rdpmc_faults(0));
	EXPECT_TRUE(rdpmc_faults(shape->general));
	EXPECT_TRUE(rdpmc_faults(RDPMC_FIXED(shape->fixed)));
	swap_setting(PERF_DRIVER "/rdpmc", '1');
	EXPECT_TRUE(rdpmc_faults(0));
}

TEST_F(bare, counters_wrap_and_set_their_status)
{
	wrmsr(MSR_STATUS_RESET, all_counters());
	wrmsr(MSR_COUNTER(0), 0x12fffffff0);
	EXPECT_EQ(BIT(shape->width) - 0x10, rdmsr(MSR_COUNTER(0)));
	EXPECT_EQ(0, rdmsr(MSR_GLOBAL_STATUS));

	count_in_user_mode(0, INSTRUCTIONS);
	known_loop(10);
	EXPECT_LT(rdmsr(MSR_COUNTER(0)), BIT(31));
	EXPECT_EQ(BIT(0), rdmsr(MSR_GLOBAL_STATUS));
	wrmsr(MSR_STATUS_RESET, BIT(0));
	EXPECT_EQ(0, rdmsr(MSR_GLOBAL_STATUS));
}

TEST_F(bare, writes_are_logged)
{
	uint64_t first = rdmsr(MODEL_MSR_WRITES),
		 interrupting = rdmsr(MODEL_MSR_INTERRUPT_WRITES);

	wrmsr(MSR_COUNTER(1), 42);
	wrmsr(MSR_SELECT(1), SELECT_INTERRUPT);
	EXPECT_EQ(first + 2, rdmsr(MODEL_MSR_WRITES));
	EXPECT_EQ(interrupting + 1, rdmsr(MODEL_MSR_INTERRUPT_WRITES));
	EXPECT_EQ(MSR_COUNTER(1), rdmsr(MODEL_MSR_LOG_ADDRESS(first)));
	EXPECT_EQ(42, rdmsr(MODEL_MSR_LOG_VALUE(first)));
}

TEST_F(bare, counter_miscounts_when_told)
{
	count_in_user_mode(0, INSTRUCTIONS);
	count_in_user_mode(1, INSTRUCTIONS);
	wrmsr(MODEL_MSR_MISCOUNT, BIT(1));
	EXPECT_EQ(WINDOW_INSTRUCTIONS, COUNT(0, ""));
	EXPECT_EQ(2 * WINDOW_INSTRUCTIONS, COUNT(1, ""));
}

TEST_F(bare, smi_reopens_the_gate)
{
	bool counted = msr_exists(MSR_SMI_COUNT);
	uint64_t smis = counted ? rdmsr(MSR_SMI_COUNT) : 0;

	wrmsr(MSR_GLOBAL_CONTROL, 0);
	wrmsr(MSR_DEBUGCTL, 0);
	wrmsr(MODEL_MSR_SMI_AFTER, 0);
	EXPECT_EQ(0, rdmsr(MSR_GLOBAL_CONTROL));

	wrmsr(MSR_DEBUGCTL, FREEZE_IN_SMM);
	wrmsr(MODEL_MSR_SMI_AFTER, 0);
	EXPECT_EQ(all_counters(), rdmsr(MSR_GLOBAL_CONTROL));
	if (counted)
		EXPECT_EQ(smis + 2, rdmsr(MSR_SMI_COUNT));
}

/* What counter 0 sees of a fixed stretch of code, when it takes an SMI to start it. */
static uint64_t count_after_smi(uint64_t delay)
{
	uint64_t least = UINT64_MAX;

	/* A timer interrupt can only add to the count. */
	for (int attempt = 0; attempt < 10; attempt++) {
		uint64_t count;

		wrmsr(MSR_GLOBAL_CONTROL, 0);
		wrmsr(MSR_COUNTER(0), 0);
		wrmsr(MODEL_MSR_SMI_AFTER, delay);
		known_loop(1000);
		count = rdmsr(MSR_COUNTER(0));
		if (count < least)
			least = count;
	}
	return least;
}

TEST_F(bare, injection_is_exact_to_the_instruction)
{
	uint64_t earliest;

	wrmsr(MSR_DEBUGCTL, FREEZE_IN_SMM);
	wrmsr(MSR_SELECT(0),
	      INSTRUCTIONS | SELECT_USER | SELECT_KERNEL | SELECT_ENABLE);
	earliest = count_after_smi(2000);
	for (unsigned int later = 1; later <= 4; later++)
		EXPECT_EQ(earliest - later, count_after_smi(2000 + later));
}

static unsigned long nmis_on_cpu0(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	unsigned long count = 0;
	char line[512];

	while (fgets(line, sizeof(line), file) &&
	       sscanf(line, " NMI: %lu", &count) != 1)
		;
	fclose(file);
	return count;
}

TEST_F(bare, nmi_arrives_unless_cancelled)
{
	unsigned long nmis = nmis_on_cpu0();

	wrmsr(MODEL_MSR_NMI_AFTER, 10000000);
	EXPECT_LT(rdmsr(MODEL_MSR_NMI_AFTER), 10000000);
	wrmsr(MODEL_MSR_NMI_AFTER, MODEL_NEVER);
	known_loop(3000000);
	EXPECT_EQ(nmis, nmis_on_cpu0());

	/* Nobody claims it, so the kernel logs "Uhhuh", which is no warning. */
	wrmsr(MODEL_MSR_NMI_AFTER, 0);
	EXPECT_EQ(nmis + 1, nmis_on_cpu0());
}

TEST(tallies_run_freely)
{
	const unsigned long turns = 1000000;
	uint64_t before[MODEL_RINGS][MODEL_TALLIES];

	for (int ring = 0; ring < MODEL_RINGS; ring++)
		for (int tally = 0; tally < MODEL_TALLIES; tally++)
			before[ring][tally] =
				rdmsr(MODEL_MSR_TALLY(ring, tally));
	known_loop(turns);
	_mm_mfence();
	wrmsr(MODEL_MSR_MISCOUNT, 0);

#define GROWTH(ring, tally) \
	(rdmsr(MODEL_MSR_TALLY(ring, tally)) - before[ring][tally])
	EXPECT_GE(GROWTH(MODEL_USER, MODEL_INSTRUCTIONS), 4 * turns);
	EXPECT_LE(GROWTH(MODEL_USER, MODEL_INSTRUCTIONS), 5 * turns);
	EXPECT_GE(GROWTH(MODEL_USER, MODEL_SERIALISING), 1);
	EXPECT_EQ(0, GROWTH(MODEL_USER, MODEL_WRMSRS));
	EXPECT_GE(GROWTH(MODEL_KERNEL, MODEL_WRMSRS), 1);
	EXPECT_GE(GROWTH(MODEL_KERNEL, MODEL_RDMSRS), MODEL_TALLIES);
}

int main(int argc, char **argv)
{
	const char *name = getenv("RAWPMU_VM_SHAPE");
	cpu_set_t cpu0;

	if (argc == 3 && !strcmp(argv[1], "--loop")) {
		known_loop(strtoul(argv[2], NULL, 10));
		return 0;
	}
	if (!name)
		ksft_exit_skip(
			"this tests the test machine, and must run inside it\n");
	for (size_t i = 0; i < LENGTH(shapes); i++)
		if (!strcmp(shapes[i].name, name))
			shape = &shapes[i];
	if (!shape)
		ksft_exit_fail_msg("no expectations for the shape '%s'\n",
				   name);

	CPU_ZERO(&cpu0);
	CPU_SET(0, &cpu0);
	msr_fd = open("/dev/cpu/0/msr", O_RDWR);
	if (msr_fd < 0 || sched_setaffinity(0, sizeof(cpu0), &cpu0))
		ksft_exit_fail_msg("cannot use CPU 0: %s\n", strerror(errno));
	return test_harness_run(argc, argv);
}
