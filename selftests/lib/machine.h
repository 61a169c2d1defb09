/* SPDX-License-Identifier: MIT */
/* The machine as seen from outside rawpmu: files, registers, perf and the log. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "must.h"

#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"
#define CPU_1_ONLINE "/sys/devices/system/cpu/cpu1/online"

/* The PMU's registers, at the addresses that this CPU has them. */
#define MSR_COUNTER(i) \
	pmu_address(0xc1 + (i), 0x1900 + 4 * (i), 0xc0010201 + 2 * (i))
#define MSR_SELECT(i) \
	pmu_address(0x186 + (i), 0x1901 + 4 * (i), 0xc0010200 + 2 * (i))
#define MSR_GLOBAL_STATUS pmu_address(0x38e, 0x38e, 0xc0000300)
#define MSR_STATUS_RESET pmu_address(0x390, 0x390, 0xc0000302)
#define MSR_GLOBAL_CONTROL pmu_address(0x38f, 0x38f, 0xc0000301)
#define MSR_PREFETCH_CONTROL pmu_address(0x1a4, 0x1a4, 0xc0000108)
#define MSR_FIXED_COUNTER(i) \
	pmu_address(0x309 + (i), 0x1980 + 4 * (i), 0x309 + (i))
#define MSR_FIXED_CONTROL 0x38d
/* Both from Intel's perfmon version 4 on. */
#define MSR_STATUS_SET 0x391
#define STATUS_COUNTERS_FROZEN (1ULL << 59)

uint32_t pmu_address(uint32_t intel, uint32_t intel_v6, uint32_t amd);
bool is_amd(void);
/* Zen has no global control before its fourth generation. */
bool has_gate(void);

bool in_test_machine(void);
bool shape_is(const char *name);
bool kernel_is(const char *name);
/* CPU 0 is then a P-core, and CPU 1 an E-core. */
bool shape_is_hybrid(void);
bool shape_has_prefetch_control(void);
/* Exact in the test machine. Some silicon miscounts by up to a percent. */
bool is_about(double expected, double seen);
bool module_is_loaded(void);
/* These return 0 or an errno. The module is the file in $RAWPMU_KO. */
int module_load(const char *parameters);
int module_unload(void);

/* The text lasts until the next call. */
const char *file_text(const char *path);
int file_try_write(const char *path, const char *text);
void file_write(const char *path, const char *text);
const char *sysfs_text(const char *name);
long long sysfs_number(const char *name);
long long meminfo_kib(const char *field);

/* The last CPU that the tests may use, and another. */
int measured_cpu(void);
int other_cpu(void);
/* Pass this to --cpu: on a hybrid CPU the tool's default is another CPU. */
const char *measured_cpu_text(void);
void pin_to(int cpu);
double seconds_now(void);

int msr_device(int cpu);
/* These access the MSRs of the measured CPU. */
bool msr_try_read(uint32_t msr, uint64_t *value);
bool msr_try_write(uint32_t msr, uint64_t value);
uint64_t msr_read(uint32_t msr);
void msr_write(uint32_t msr, uint64_t value);
uint64_t msr_read_on(int cpu, uint32_t msr);
long nmis_seen_by_kernel(void);

/* Runs 2 * iterations instructions, half of them branches. */
void spin(uint64_t iterations);
/* A counter of this task's user instructions on the measured CPU, or -1 and errno. */
int perf_open(void);
bool perf_counts_correctly(void);
/* True if perf cannot open an event or, under an advisory claim, run it. */
bool perf_is_kept_out(bool advisory);

/* Returns a reader at the end of the kernel's log. */
int kernel_log_open(void);
/* Both read the new lines of the log. The second prints any warning. */
int kernel_log_count(int log, const char *text);
bool kernel_log_is_clean(int log);

#endif
