// SPDX-License-Identifier: MIT
/* Maps a result file. No size, offset or index in it is taken on trust. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "format.h"
#include "lib/analysis/derive.h"
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/result/names.h"
#include "schema.h"

/* The readers return the key at fault, this, or NULL. */
static const char no_memory[] = "";

struct data {
	const char *start;
	uint64_t size;
};

static const char *read_column(const struct data *data, json_t *object,
			       size_t count, struct rawpmu_column *column)
{
	json_int_t offset, width;
	const char *base;

	if (json_unpack(object, "{sI, sI, ss}", "offset", &offset, "width",
			&width, "base", &base) ||
	    !rawpmu_text_number(base, &column->base))
		return "columns";
	if (width < 0 || width > 8 || !powerof2(width))
		return "width";
	if ((uint64_t)offset > data->size ||
	    count * width > data->size - offset)
		return "offset";
	/* The checksum follows the data, so eight bytes can always be read. */
	column->data = data->start + offset;
	column->stride = width;
	column->mask = width ? UINT64_MAX >> (64 - 8 * width) : 0;
	return NULL;
}

static bool launches_ascend(const struct rawpmu_series *series)
{
	const struct rawpmu_column *launch =
		&series->columns[RAWPMU_FIELD_LAUNCH];

	for (size_t i = 1; launch->stride && i < series->count; i++)
		if (rawpmu_column_at(launch, i) <
		    rawpmu_column_at(launch, i - 1))
			return false;
	return rawpmu_column_at(launch, series->count - 1) <= UINT16_MAX;
}

static const char *read_series(const struct data *data, json_t *object,
			       size_t fields, struct rawpmu_series *series)
{
	const char *fault = NULL;
	json_int_t count;
	json_t *columns;

	if (json_unpack(object, "{sI, so}", "count", &count, "columns",
			&columns) ||
	    count < 1 || (uint64_t)count > MIN(data->size, UINT32_MAX))
		return "count";
	series->columns = calloc(fields, sizeof(*series->columns));
	if (!series->columns)
		return no_memory;
	series->count = count;
	for (size_t i = 0; i < fields && !fault; i++)
		fault = read_column(data, json_array_get(columns, i), count,
				    &series->columns[i]);
	return fault ?: launches_ascend(series) ? NULL : "launch";
}

/* Fills an array that has room for `most`. */
static const char *read_list(json_t *object, const char *key,
			     const struct rawpmu_member *members, void *items,
			     size_t size, size_t most, __u32 *count)
{
	json_t *list = json_object_get(object, key);
	const char *fault = NULL;

	if (!json_is_array(list) || json_array_size(list) > most)
		return key;
	*count = json_array_size(list);
	for (size_t i = 0; i < *count && !fault; i++)
		fault = rawpmu_members_unpack(members, json_array_get(list, i),
					      (char *)items + i * size);
	return fault;
}

static const char *read_pass(const struct data *data, json_t *object,
			     struct rawpmu_pass *pass,
			     struct rawpmu_pass_result *samples)
{
	json_t *all = json_object_get(object, "series");
	const char *fault =
		rawpmu_members_unpack(rawpmu_pass_members, object, pass);

	fault = fault ?:
			read_list(object, "counters", rawpmu_counter_members,
				  pass->set.counters,
				  sizeof(struct rawpmu_counter),
				  RAWPMU_MAX_COUNTERS, &pass->set.count);
	fault = fault ?:
			read_list(object, "registers", rawpmu_register_members,
				  samples->registers.registers,
				  sizeof(struct rawpmu_register),
				  RAWPMU_MAX_REGISTERS,
				  &samples->registers.count);
	for (int i = 0; i < RAWPMU_COMMON_EVENTS && !fault; i++)
		if (MAX(pass->common_events[i],
			pass->kernel_common_events[i]) >= (int)pass->set.count)
			fault = "riders";
	if (!fault && !json_is_object(all))
		fault = "series";
	for (int role = 0; role < RAWPMU_ROLES && !fault; role++) {
		json_t *series = json_object_get(all, rawpmu_role_names[role]);

		if (series)
			fault = read_series(data, series,
					    RAWPMU_FIELD_COUNTS +
						    pass->set.count,
					    &samples->series[role]);
	}
	return fault;
}

static const char *read_event(json_t *object, struct rawpmu_plan *plan)
{
	struct rawpmu_planned_event *event = &plan->events[plan->event_count++];
	const char *fault =
		rawpmu_members_unpack(rawpmu_event_members, object, event);

	if (fault)
		return fault;
	if (!event->name)
		return "name";
	if (event->pass >= plan->pass_count)
		return "pass";
	if (event->slot >= plan->passes[event->pass].set.count ||
	    event->kernel_slot >= (int)plan->passes[event->pass].set.count)
		return "slot";
	return NULL;
}

static const char *read_part(const struct data *data, json_t *object,
			     struct rawpmu_part *part)
{
	json_t *passes = json_object_get(object, "passes");
	json_t *events = json_object_get(object, "events");
	struct rawpmu_plan *plan = &part->plan;
	const char *fault =
		rawpmu_members_unpack(rawpmu_part_members, object, part);

	if (fault)
		return fault;
	if (part->cpu.cpu >= RAWPMU_MAX_CPUS)
		return "cpu";
	if (!json_is_array(passes) || !json_is_array(events))
		return json_is_array(passes) ? "events" : "passes";
	plan->passes =
		calloc(json_array_size(passes) + 1, sizeof(*plan->passes));
	part->passes =
		calloc(json_array_size(passes) + 1, sizeof(*part->passes));
	plan->events =
		calloc(json_array_size(events) + 1, sizeof(*plan->events));
	if (!plan->passes || !part->passes || !plan->events)
		return no_memory;
	plan->pass_count = json_array_size(passes);
	for (size_t i = 0; i < plan->pass_count && !fault; i++)
		fault = read_pass(data, json_array_get(passes, i),
				  &plan->passes[i], &part->passes[i]);
	for (size_t i = 0; i < json_array_size(events) && !fault; i++)
		fault = read_event(json_array_get(events, i), plan);
	return fault;
}

static const char *read_header(const struct data *data, json_t *header,
			       struct rawpmu_result *result,
			       struct rawpmu_error *error)
{
	const char *fault =
		rawpmu_members_unpack(rawpmu_result_members, header, result);
	json_t *warnings = json_object_get(header, "warnings");
	json_t *parts = json_object_get(header, "parts");

	if (!fault && !json_array_size(parts))
		fault = "parts";
	for (size_t i = 0; i < json_array_size(parts) && !fault; i++) {
		struct rawpmu_part *part = rawpmu_result_add_part(result);

		fault = part ? read_part(data, json_array_get(parts, i), part) :
			       no_memory;
	}
	for (size_t i = 0; i < json_array_size(warnings) && !fault; i++) {
		const char *text =
			json_string_value(json_array_get(warnings, i));

		if (!text)
			fault = "warnings";
		else if (rawpmu_result_warn(result, error, "%s", text))
			fault = no_memory;
	}
	return fault;
}

static enum rawpmu_status check_frame(const char *path, const char *bytes,
				      size_t size, struct rawpmu_error *error)
{
	const struct rawpmu_file_prefix *prefix = (const void *)bytes;
	uint64_t checksum, whole;

	if (memcmp(bytes, RAWPMU_FILE_MAGIC,
		   MIN(size, sizeof(prefix->magic))) != 0)
		return rawpmu_bad_input(
			error,
			"%s is not a rawpmu result file%s; -o FILE writes one",
			path,
			*bytes == '{' ? ", and JSON cannot be read back" : "");
	if (size < sizeof(*prefix))
		return rawpmu_bad_input(
			error, "%s is truncated: it has only %zu bytes", path,
			size);
	if (prefix->version != RAWPMU_FILE_VERSION)
		return rawpmu_bad_input(
			error,
			"%s has format %" PRIu64
			", and this release reads format %d; use a newer rawpmu",
			path, prefix->version, RAWPMU_FILE_VERSION);
	if ((prefix->header_size | prefix->data_size) >> 56)
		return rawpmu_bad_input(
			error, "%s is damaged: its sizes are impossible", path);

	whole = sizeof(*prefix) + prefix->header_size + prefix->data_size +
		sizeof(checksum);
	if (size != whole)
		return rawpmu_bad_input(
			error,
			"%s is %s: it has %zu bytes, and should have %" PRIu64,
			path, size < whole ? "truncated" : "damaged", size,
			whole);
	memcpy(&checksum, bytes + size - sizeof(checksum), sizeof(checksum));
	if (checksum !=
	    crc32_z(0, (const Bytef *)bytes, size - sizeof(checksum)))
		return rawpmu_bad_input(
			error, "%s is damaged: its checksum is wrong", path);
	return RAWPMU_OK;
}

static enum rawpmu_status read_mapping(const char *path,
				       struct rawpmu_result *result,
				       struct rawpmu_error *error)
{
	const struct rawpmu_file_prefix *prefix = result->mapping;
	const char *text = (const char *)(prefix + 1), *fault;
	json_error_t syntax;
	json_t *header;

	if (check_frame(path, result->mapping, result->mapping_size, error))
		return error->status;
	header = json_loadb(text, prefix->header_size, 0, &syntax);
	if (!header)
		return rawpmu_bad_input(
			error, "%s is damaged: its header is not JSON (%s)",
			path, syntax.text);
	fault = read_header(&(struct data){ text + prefix->header_size,
					    prefix->data_size },
			    header, result, error);
	json_decref(header);
	if (fault == no_memory)
		return rawpmu_no_memory(error);
	if (fault)
		return rawpmu_bad_input(
			error,
			"%s is damaged, or needs a newer rawpmu: \"%s\" in its header is missing or wrong",
			path, fault);
	return rawpmu_result_derive(result, error);
}

static enum rawpmu_status map_file(const char *path, int fd,
				   struct rawpmu_result *result,
				   struct rawpmu_error *error)
{
	struct stat file;
	void *mapping;

	if (fstat(fd, &file))
		return rawpmu_fail(error, "cannot read %s: %m", path);
	if (!S_ISREG(file.st_mode))
		return rawpmu_bad_input(
			error, "%s is %s, not a rawpmu result file", path,
			S_ISDIR(file.st_mode) ? "a folder" :
						"a pipe or a device");
	if (!file.st_size)
		return rawpmu_bad_input(
			error, "%s is empty, not a rawpmu result file", path);
	mapping = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapping == MAP_FAILED)
		return rawpmu_fail(error, "cannot map %s: %m", path);
	result->mapping = mapping;
	result->mapping_size = file.st_size;
	return read_mapping(path, result, error);
}

enum rawpmu_status rawpmu_result_load(const char *path,
				      struct rawpmu_result **result,
				      struct rawpmu_error *error)
{
	/* A named pipe with no writer would otherwise block. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	enum rawpmu_status status;

	*result = NULL;
	if (fd < 0)
		return rawpmu_bad_input(error, "cannot open %s: %m", path);
	*result = rawpmu_result_new();
	status = *result ? map_file(path, fd, *result, error) :
			   rawpmu_no_memory(error);
	close(fd);
	if (status) {
		rawpmu_result_free(*result);
		*result = NULL;
	}
	return status;
}
