// SPDX-License-Identifier: MIT
#include "checks.h"

#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/sysfile.h"
#include "lib/device/settings.h"
#include "lib/result/noise.h"

struct patient {
	const char *root;
	unsigned int cpu;
	json_t *settings;
	char text[8192]; /* what was read last */
};

#define find(check, how, ...)                                       \
	((check)->health = RAWPMU_HEALTH_##how,                     \
	 (void)snprintf((check)->finding, sizeof((check)->finding), \
			__VA_ARGS__))
#define mend(check, ...) \
	((void)snprintf((check)->remedy, sizeof((check)->remedy), __VA_ARGS__))

/* NULL if it cannot be read. */
static const char *line_of(struct patient *patient, const char *path)
{
	return rawpmu_machine_read(patient->root, path, patient->text,
				   sizeof(patient->text)) ?
		       patient->text :
		       NULL;
}

/* The first line of a file that starts with `key`, past that; or "". */
static const char *field_of(struct patient *patient, const char *path,
			    const char *key)
{
	char *text = patient->text;
	bool found = false;
	FILE *file;

	snprintf(text, sizeof(patient->text), "%s%s", patient->root, path);
	file = fopen(text, "re");
	if (!file)
		return "";
	while (!found && fgets(text, sizeof(patient->text), file))
		found = !strncmp(text, key, strlen(key));
	fclose(file);
	/* So that the last word of a list ends like the others. */
	if (strchr(text, '\n'))
		*strchr(text, '\n') = ' ';
	return found ? text + strlen(key) : "";
}

static bool exists(const struct patient *patient, const char *path)
{
	char whole[PATH_MAX];

	snprintf(whole, sizeof(whole), "%s%s", patient->root, path);
	return !access(whole, F_OK);
}

static bool has_flag(struct patient *patient, const char *spaced_flag)
{
	return strstr(field_of(patient, "/proc/cpuinfo", "flags"), spaced_flag);
}

static bool is_set(const struct patient *patient, const char *key,
		   const char *value)
{
	return !strcmp(rawpmu_setting(patient->settings, key) ?: "", value);
}

static long module_number(struct patient *patient, const char *path)
{
	return strtol(line_of(patient, path) ?: "0", NULL, 10);
}

static void check_module(struct patient *patient, struct rawpmu_check *check)
{
	if (!exists(patient, RAWPMU_SYSFS)) {
		find(check, STOP, "not loaded");
		mend(check, "sudo modprobe rawpmu || sudo insmod rawpmu.ko");
	} else if (!exists(patient, RAWPMU_DEVICE)) {
		find(check, STOP,
		     "loaded, but " RAWPMU_DEVICE
		     " is missing, as in a container");
		mend(check, "start the container with --device " RAWPMU_DEVICE);
	} else {
		long general =
			module_number(patient, RAWPMU_SYSFS "general_counters");
		long fixed =
			module_number(patient, RAWPMU_SYSFS "fixed_counters");

		find(check, OK, "loaded; %ld general and %ld fixed counters",
		     general, fixed);
	}
}

static void check_rights(struct patient *patient, struct rawpmu_check *check)
{
	unsigned long long held = strtoull(
		field_of(patient, "/proc/self/status", "CapEff:"), NULL, 16);

	if (!(held >> CAP_SYS_RAWIO & 1))
		find(check, STOP,
		     "no CAP_SYS_RAWIO, which every measurement needs");
	else if (!(held >> CAP_SYS_MODULE & 1))
		find(check, NOTE,
		     "no CAP_SYS_MODULE, which your own code needs at ring 0");
	else
		find(check, OK, "CAP_SYS_RAWIO and CAP_SYS_MODULE");
	if (check->health)
		mend(check, "run rawpmu with sudo, outside any container");
}

static void check_lockdown(struct patient *patient, struct rawpmu_check *check)
{
	const char *enforced =
		line_of(patient, "/sys/module/module/parameters/sig_enforce");
	const char *only = "at ring 0 only probes run";

	if (is_set(patient, "lockdown", "confidentiality")) {
		find(check, STOP,
		     "confidentiality: the kernel lets nobody count");
		mend(check,
		     "boot with lockdown=integrity, or without lockdown=");
	} else if (is_set(patient, "lockdown", "integrity")) {
		find(check, NOTE, "integrity: %s", only);
		mend(check,
		     "use --ring 3, or boot without lockdown= and Secure Boot");
	} else if (enforced && *enforced == 'Y') {
		find(check, NOTE, "module signatures are enforced: %s", only);
		mend(check, "use --ring 3, or boot without module.sig_enforce");
	} else {
		find(check, OK, "%s",
		     rawpmu_setting(patient->settings, "lockdown") ?:
			     "none is shown");
	}
}

static void check_hypervisor(struct patient *patient,
			     struct rawpmu_check *check)
{
	if (!has_flag(patient, " hypervisor ")) {
		find(check, OK, "none");
	} else if (exists(patient, RAWPMU_SYSFS) ||
		   has_flag(patient, " arch_perfmon ") ||
		   has_flag(patient, " perfctr_core ")) {
		find(check, NOTE,
		     "the PMU is virtual: exits add cycles, and SMIs are unknown");
		mend(check,
		     "measure on bare metal, or pin this virtual CPU on its host");
	} else {
		find(check, STOP, "it shows this machine no PMU");
		mend(check,
		     "start the guest with -cpu host,pmu=on, or rent a bare-metal one");
	}
}

/* A process with a file open whose name matches, or 0. Root sees them all. */
static long user_of(const struct patient *patient, const char *wanted)
{
	char pattern[PATH_MAX], name[64];
	glob_t links;
	long pid = 0;

	snprintf(pattern, sizeof(pattern), "%s/proc/[0-9]*/fd/*",
		 patient->root);
	if (glob(pattern, GLOB_NOSORT, NULL, &links))
		return 0;
	for (size_t i = 0; i < links.gl_pathc && !pid; i++) {
		ssize_t length =
			readlink(links.gl_pathv[i], name, sizeof(name) - 1);

		name[length > 0 ? length : 0] = '\0';
		if (!fnmatch(wanted, name, 0))
			pid = strtol(links.gl_pathv[i] + strlen(patient->root) +
					     strlen("/proc/"),
				     NULL, 10);
	}
	globfree(&links);
	return pid;
}

static void check_users(struct patient *patient, struct rawpmu_check *check)
{
	const char *what = "has claimed the PMU";
	long pid = module_number(patient, RAWPMU_SYSFS "owner_pid");
	char path[32];

	if (!pid) {
		pid = user_of(patient, "anon_inode:\\[perf_event]");
		what = "has a perf event; a hardware one keeps rawpmu out";
	}
	if (!pid) {
		pid = user_of(patient, "/dev/cpu/*/msr");
		what = "has an MSR device open; its writes would void samples";
	}
	if (!pid) {
		find(check, OK, "%s",
		     geteuid() ? "none among your own processes" : "none");
		return;
	}
	snprintf(path, sizeof(path), "/proc/%ld/comm", pid);
	find(check, NOTE, "pid %ld (%.32s) %s", pid,
	     line_of(patient, path) ?: "gone", what);
	mend(check, "sudo kill %ld   # or let it finish", pid);
}

static void check_watchdog(struct patient *patient, struct rawpmu_check *check)
{
	if (!is_set(patient, "nmi_watchdog", "on")) {
		find(check, OK, "off");
		return;
	}
	find(check, NOTE,
	     "on; rawpmu pauses it for each run, but hold=1 cannot");
	mend(check, "sudo sysctl kernel.nmi_watchdog=0");
}

static void check_governor(struct patient *patient, struct rawpmu_check *check)
{
	const char *governor = rawpmu_setting(patient->settings, "governor");

	if (!rawpmu_settings_have(patient->settings, RAWPMU_NOISE_GOVERNOR)) {
		find(check, OK, "%s",
		     governor ?: "none: Linux does not set this CPU's clock");
		return;
	}
	find(check, NOTE, "%s: the clock follows the load", governor);
	mend(check,
	     "echo performance | sudo tee " RAWPMU_CPU_SYSFS
	     "cpu%u/cpufreq/scaling_governor",
	     patient->cpu);
}

static void check_turbo(struct patient *patient, struct rawpmu_check *check)
{
	if (!rawpmu_settings_have(patient->settings, RAWPMU_NOISE_TURBO)) {
		find(check, OK, "%s",
		     rawpmu_setting(patient->settings, "turbo") ?:
			     "Linux has no switch for it here");
		return;
	}
	find(check, NOTE,
	     "on: the clock follows heat, power and the other cores");
	if (exists(patient, RAWPMU_CPU_SYSFS "intel_pstate/no_turbo"))
		mend(check, "echo 1 | sudo tee " RAWPMU_CPU_SYSFS
			    "intel_pstate/no_turbo");
	else
		mend(check,
		     "echo 0 | sudo tee " RAWPMU_CPU_SYSFS "cpufreq/boost");
}

static void check_sibling(struct patient *patient, struct rawpmu_check *check)
{
	char path[96];
	int sibling;

	snprintf(path, sizeof(path),
		 RAWPMU_CPU_SYSFS "cpu%u/topology/thread_siblings_list",
		 patient->cpu);
	sibling = rawpmu_cpu_list_next(line_of(patient, path) ?: "", -1);
	if (sibling == (int)patient->cpu)
		sibling = rawpmu_cpu_list_next(patient->text, sibling);
	if (sibling < 0) {
		find(check, OK, "CPU %u has its core to itself", patient->cpu);
		return;
	}
	find(check, NOTE,
	     "CPU %d shares a core with CPU %u, and slows it when busy",
	     sibling, patient->cpu);
	/* CPU 0 cannot be taken offline. */
	if (sibling)
		mend(check,
		     "echo 0 | sudo tee " RAWPMU_CPU_SYSFS "cpu%d/online",
		     sibling);
	else
		mend(check, "measure on another core, with --cpu");
}

static void check_isolation(struct patient *patient, struct rawpmu_check *check)
{
	const bool isolated = is_set(patient, "isolated", "yes");
	const unsigned int cpu = patient->cpu;

	if (isolated && is_set(patient, "nohz_full", "yes")) {
		find(check, OK, "CPU %u is isolated, and has no timer tick",
		     cpu);
		return;
	}
	find(check, NOTE, "%s CPU %u; ring 0 is not affected",
	     isolated ? "the timer ticks on" : "other tasks may run on", cpu);
	/* The boot CPU keeps time for the others. */
	if (cpu)
		mend(check,
		     "boot with isolcpus=%u nohz_full=%u, and pass --cpu %u",
		     cpu, cpu, cpu);
	else
		mend(check, "measure on another CPU, with --cpu");
}

static void check_numa(struct patient *patient, struct rawpmu_check *check)
{
	if (!rawpmu_settings_have(patient->settings, RAWPMU_NOISE_NUMA)) {
		find(check, OK, "off");
		return;
	}
	find(check, NOTE, "on: its page faults hit code at ring 3");
	mend(check, "sudo sysctl kernel.numa_balancing=0");
}

static const struct {
	const char *name;
	void (*run)(struct patient *patient, struct rawpmu_check *check);
} checks[] = {
	{ "module", check_module },	  { "rights", check_rights },
	{ "lockdown", check_lockdown },	  { "hypervisor", check_hypervisor },
	{ "other users", check_users },	  { "watchdog", check_watchdog },
	{ "governor", check_governor },	  { "turbo", check_turbo },
	{ "SMT sibling", check_sibling }, { "isolation", check_isolation },
	{ "numa_balancing", check_numa }, {},
};

/* As a run chooses: the last that is allowed, and a P-core if any is. */
static int default_cpu(struct patient *patient)
{
	const char *p_cores = line_of(patient, "/sys/devices/cpu_core/cpus") ?:
									       "";
	cpu_set_t allowed[RAWPMU_MAX_CPUS / CPU_SETSIZE] = {};
	int last = 0, last_p_core = -1;

	sched_getaffinity(0, sizeof(allowed), allowed);
	for (int cpu = 0; cpu < RAWPMU_MAX_CPUS; cpu++) {
		if (!CPU_ISSET_S(cpu, sizeof(allowed), allowed))
			continue;
		last = cpu;
		if (rawpmu_cpu_list_next(p_cores, cpu - 1) == cpu)
			last_p_core = cpu;
	}
	return last_p_core < 0 ? last : last_p_core;
}

enum rawpmu_status rawpmu_doctor_examine(const char *root, int cpu,
					 struct rawpmu_checkup *checkup,
					 struct rawpmu_error *error)
{
	struct patient patient = { .root = root };
	const char *online;

	if (cpu < 0)
		cpu = default_cpu(&patient);
	online = line_of(&patient, RAWPMU_CPU_SYSFS "online");
	if (online && rawpmu_cpu_list_next(online, cpu - 1) != cpu)
		return rawpmu_bad_input(
			error, "CPU %d is not online; give --cpu one of %s",
			cpu, online);
	patient.cpu = cpu;
	patient.settings = rawpmu_settings_read(root, cpu);
	if (!patient.settings)
		return rawpmu_no_memory(error);

	*checkup = (struct rawpmu_checkup){ .cpu = cpu };
	for (size_t i = 0; checks[i].name; i++) {
		checkup->checks[i].name = checks[i].name;
		checks[i].run(&patient, &checkup->checks[checkup->count++]);
	}
	json_decref(patient.settings);
	return RAWPMU_OK;
}
