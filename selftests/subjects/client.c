// SPDX-License-Identifier: MIT
/*
 * A program that uses librawpmu as 0.1.0 documented it. It is built twice, from
 * that release's headers and from today's, and linked with today's library.
 */
#include <err.h>
#include <librawpmu.h>
#include <sys/mman.h>

#define PAGE 4096
/* The offset in the thousands, and the size below them. */
#define AT(member) \
	(1000 * offsetof(STRUCT, member) + sizeof(((STRUCT *)0)->member))

static const size_t layout[] = {
	sizeof(struct rawpmu_error),
	sizeof(struct rawpmu_change),
	sizeof(struct rawpmu_named_result),
#undef STRUCT
#define STRUCT struct rawpmu_request
	AT(size),
	AT(assembly),
	AT(file),
	AT(binary_file),
	AT(probe),
	AT(command),
	AT(init),
	AT(function),
	AT(setup_function),
	AT(cflags),
	AT(vary),
	AT(partner_assembly),
	AT(partner_cpu),
	AT(ring),
	AT(warmup),
	AT(unroll),
	AT(loop),
	AT(timeout_ms),
	AT(window),
	AT(baseline),
	AT(regions),
	AT(rerun),
	AT(no_split),
	AT(output_to_stderr),
	AT(duration_ms),
	AT(interval_ms),
	AT(interval_log),
	AT(events),
	AT(event_file),
	AT(event_dir),
	AT(cpus),
	AT(samples),
	AT(launches),
	AT(wait),
	AT(force),
	AT(no_store_bypass),
	AT(no_prefetch),
	AT(no_aslr),
	AT(code_offset),
	AT(keep_code),
	AT(command_line),
	AT(progress),
	AT(context),
#undef STRUCT
#define STRUCT struct rawpmu_summary
	AT(name),
	AT(counter),
	AT(pass),
	AT(samples),
	AT(overhead),
	AT(min),
	AT(median),
	AT(p99),
	AT(max),
	AT(label),
	AT(cpu),
	AT(p999),
	AT(median_low),
	AT(median_high),
	AT(user),
	AT(kernel),
	AT(units),
};

/* An inaccessible page follows it, so the library cannot read past its end. */
static struct rawpmu_request *request_at_an_edge(void)
{
	char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rawpmu_request *request;

	if (pages == MAP_FAILED || mprotect(pages + PAGE, PAGE, PROT_NONE))
		err(1, "mmap");
	request = (struct rawpmu_request *)(pages + PAGE) - 1;
	*request = RAWPMU_REQUEST_INIT;
	return request;
}

/* client layout | load FILE | measure ASSEMBLY */
int main(int argc, char **argv)
{
	struct rawpmu_request *request = request_at_an_edge();
	const struct rawpmu_summary *event;
	struct rawpmu_result *result;
	struct rawpmu_error error;

	if (argc < 3) {
		for (size_t i = 0; i < sizeof(layout) / sizeof(*layout); i++)
			printf("%zu\n", layout[i]);
		return 0;
	}
	request->assembly = argv[2];
	request->events = "instructions";
	if (strcmp(argv[1], "load") ?
		    rawpmu_measure(request, &result, &error) :
		    rawpmu_result_load(argv[2], &result, &error))
		errx(error.status, "%s", error.message);
	event = rawpmu_result_event(result, 0);
	printf("%s %.1f, change %.1f\n", event->name, event->median,
	       rawpmu_change_between(event, event).difference);
	rawpmu_result_free(result);
	return 0;
}
