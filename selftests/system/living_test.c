// SPDX-License-Identifier: MIT
/* Other events on the machine during a run are refused or survived. */
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>

#include "bare.h"
#include "fixture.h"
#include "tool.h"

#define TRACER "/sys/kernel/tracing/current_tracer"

static bool ends_exactly(struct process *run)
{
	json_t *event;

	kill(run->pid, SIGINT);
	process_wait(run);
	event = event_named(process_json(*run), "instructions");
	return is_about(1, number_at(event, "min")) &&
	       is_about(1, number_at(event, "max"));
}

PMU_TEST(cpus_stay_online_during_a_claim)
{
	struct process run;
	struct bare bare;

	NEEDS_TEST_MACHINE("it takes a CPU offline");
	run = tool_start_long_run(NULL);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(EBUSY, file_try_write(CPU_1_ONLINE, "0"));
	EXPECT_TRUE(ends_exactly(&run));

	file_write(CPU_1_ONLINE, "0");
	file_write(CPU_1_ONLINE, "1");
	bare_claim(&bare);
	EXPECT_TRUE(bare_counts_exactly(&bare));
}

/* Even a refused attempt to take a CPU offline moves every task off it. */
PMU_TEST(a_partner_returns_to_its_cpu)
{
	struct bare bare;
	pid_t sampler;

	NEEDS_TEST_MACHINE("it takes a CPU offline");
	bare_claim(&bare);
	bare_routine(&bare, NO_CODE, CODE("nop"), 1);
	bare_partner(&bare, 0, CODE("nop"), 1);
	bare.run.cpu = 0;
	bare.run.capacity = 1000000;
	bare_prepare(&bare);
	sampler = fork();
	if (!sampler)
		_exit(bare_sample(&bare, 0, bare.run.capacity));

	for (int i = 0; i < 4; i++) {
		long long samples = sysfs_number("stats/samples");

		must_become(sysfs_number("stats/samples") > samples + 100);
		EXPECT_EQ(EBUSY, file_try_write(CPU_1_ONLINE, "0"));
	}
	kill(sampler, SIGKILL);
	EXPECT_EQ(sampler, wait(NULL));
}

PMU_TEST(suspend_is_refused_during_a_claim_and_harmless_otherwise)
{
	struct process run;
	struct bare bare;

	NEEDS_TEST_MACHINE("it suspends");
	file_write("/sys/module/suspend/parameters/pm_test_delay", "0");
	file_write("/sys/power/pm_test", "freezer");
	run = tool_start_long_run(NULL);
	EXPECT_EQ(EBUSY, file_try_write("/sys/power/state", "freeze"));
	EXPECT_TRUE(ends_exactly(&run));

	EXPECT_EQ(0, file_try_write("/sys/power/state", "freeze"));
	file_write("/sys/power/pm_test", "none");
	bare_claim(&bare);
	EXPECT_TRUE(bare_counts_exactly(&bare));
}

PMU_TEST(the_module_stays_while_it_is_open_or_mapped)
{
	struct bare bare;

	bare_claim(&bare);
	EXPECT_EQ(EAGAIN, module_unload());
	EXPECT_TRUE(bare_counts_exactly(&bare));

	close(bare.fd);
	EXPECT_EQ(EAGAIN, module_unload());
	EXPECT_EQ(getpid(), sysfs_number("owner_pid"));
	EXPECT_GT(bare_slot(&bare, 0)->counts[0], 0);
	bare_close(&bare);
	EXPECT_EQ(0, module_unload());
}

/* Sends *fd if it is open, and receives it otherwise. */
static void pass_descriptor(int socket, int *fd)
{
	char byte = 0,
	     control[CMSG_SPACE(sizeof(*fd))] __attribute__((aligned(8)));
	struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);

	*rights = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(*fd)),
				    .cmsg_level = SOL_SOCKET,
				    .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), fd, sizeof(*fd));
	must((*fd >= 0 ? sendmsg(socket, &message, 0) :
			 recvmsg(socket, &message, 0)) == 1);
	memcpy(fd, CMSG_DATA(rights), sizeof(*fd));
}

PMU_TEST(a_claim_follows_its_file_through_fork_and_a_socket)
{
	struct bare bare = { .fd = -1 };
	int ends[2], outcome;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	if (!fork()) {
		bare_claim(&bare);
		if (!fork())
			_exit(!bare_counts_exactly(&bare));
		must(wait(&outcome) > 0 && !outcome);
		pass_descriptor(ends[0], &bare.fd);
		_exit(0);
	}
	ASSERT_GT(wait(&outcome), 0);
	ASSERT_EQ(0, outcome);

	/* The owner has exited, and its descriptor is still in the socket. */
	EXPECT_REFUSAL(tool("run", "--asm", "nop"), 1, "now gone");
	pass_descriptor(ends[1], &bare.fd);
	EXPECT_TRUE(bare_counts_exactly(&bare));
	bare_close(&bare);
	EXPECT_STREQ("free", sysfs_text("state"));
}

/* Returns how many calls had an answer that no order of calls explains. */
static void *race(void *shared)
{
	struct bare own = *(struct bare *)shared;
	const uint32_t cpu = measured_cpu();
	struct rawpmu_snapshot snapshot;
	uintptr_t surprises = 0;

	for (int i = 0; i < 40; i++) {
		int cause;

		surprises += !!call(own.fd, PREPARE, &own.run);
		munmap(mmap(NULL, 1, PROT_READ, MAP_SHARED, own.fd, 0), 1);
		cause = bare_sample(&own, i % 2, 64);
		surprises += cause != EBUSY && cause != (i % 2 ? ECANCELED : 0);
		if (!counters_start(own.fd, &own.run.set, &cpu, 1))
			surprises += !!counters_read(own.fd, RAWPMU_IOC_STOP,
						     &cpu, 1, &snapshot);
	}
	return (void *)surprises;
}

PMU_TEST(threads_may_race_on_one_descriptor)
{
	pthread_t threads[4];
	struct bare bare;
	void *surprises;

	bare_claim(&bare);
	bare_routine(&bare, NO_CODE, CODE("nop"), 100);
	bare_routine(&bare, NO_CODE, CODE("ud2"), 1);
	for (size_t i = 0; i < LENGTH(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, race, &bare));
	for (size_t i = 0; i < LENGTH(threads); i++) {
		pthread_join(threads[i], &surprises);
		EXPECT_EQ(NULL, surprises);
	}
	EXPECT_TRUE(bare_counts_exactly(&bare));
}

PMU_TEST(the_kernel_may_patch_its_text_during_a_run)
{
	const bool has_graph = !kernel_is("debug");
	struct process run;

	NEEDS_TEST_MACHINE("it takes over ftrace");
	/* Tracing the whole kernel would take the emulator minutes. */
	file_write("/sys/kernel/tracing/set_ftrace_filter", ":mod:rawpmu");
	run = tool_start_long_run(NULL);
	for (int i = 0; i < 3; i++) {
		long long samples;

		file_write(TRACER,
			   i % 2 && has_graph ? "function_graph" : "function");
		samples = sysfs_number("stats/samples");
		must_become(sysfs_number("stats/samples") > samples + 100);
		file_write(TRACER, "nop");
	}
	EXPECT_TRUE(ends_exactly(&run));
}

TEST_HARNESS_MAIN
