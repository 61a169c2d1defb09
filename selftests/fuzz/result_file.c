// SPDX-License-Identifier: MIT
/*
 * Loads each input as a result file, and prints it in every format. The mutator
 * repairs the sizes and the checksum, so `rawpmu report` takes any input that
 * this finds.
 */
#include <assert.h>
#include <librawpmu.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/file/format.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static int input_fd;
static char input_path[32];
static FILE *sink;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	/* A random seed would make each run take its own path. */
	json_object_seed(1);
	input_fd = memfd_create("input", MFD_CLOEXEC);
	sink = fopen("/dev/null", "we");
	assert(input_fd >= 0 && sink);
	snprintf(input_path, sizeof(input_path), "/proc/self/fd/%d", input_fd);
	return 0;
}

static void print_all(const struct rawpmu_result *result)
{
	const struct rawpmu_named_result pair[] = { { "a", result },
						    { "b", result } };
	struct rawpmu_error error;

	for (int format = 0; format <= RAWPMU_FORMAT_RESULT; format++)
		rawpmu_result_print(result, format, sink, &error);
	for (int format = 0; format <= RAWPMU_FORMAT_CSV; format++)
		rawpmu_compare_print(pair, 2, format, sink, sink, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct rawpmu_result *result;
	struct rawpmu_error error;
	enum rawpmu_status status;

	if (ftruncate(input_fd, 0) ||
	    pwrite(input_fd, data, size, 0) != (ssize_t)size)
		abort();
	status = rawpmu_result_load(input_path, &result, &error);
	if (status) {
		/* A well-formed file may hold no valid sample. */
		assert(status == RAWPMU_BAD_INPUT ||
		       (status == RAWPMU_FAILED &&
			!strstr(error.message, "memory")));
		assert(*error.message && !result);
		return 0;
	}
	print_all(result);
	rawpmu_result_free(result);
	return 0;
}

/* A value in the header: a member of an object, or an element of an array. */
struct place {
	json_t *parent, *value;
	const char *key;
	size_t index;
};

/* Gives each value below `parent` the same chance. */
static void choose_below(json_t *parent, struct place *chosen, size_t *seen)
{
	struct place place = { .parent = parent };

	json_object_foreach(parent, place.key, place.value) {
		if (!(random() % ++*seen))
			*chosen = place;
		choose_below(place.value, chosen, seen);
	}
	json_array_foreach(parent, place.index, place.value) {
		if (!(random() % ++*seen))
			*chosen = place;
		choose_below(place.value, chosen, seen);
	}
}

static struct place choose(json_t *header)
{
	struct place place = {};
	size_t seen = 0;

	choose_below(header, &place, &seen);
	return place;
}

static json_int_t mutate_integer(uint64_t value)
{
	switch (random() % 4) {
	case 0:
		return random() % 10 - 1;
	case 1:
		return value + random() % 5 - 2;
	case 2:
		return (1ULL << random() % 64) - random() % 2;
	default:
		LLVMFuzzerMutate((uint8_t *)&value, sizeof(value),
				 sizeof(value));
		return value;
	}
}

static json_t *mutate_string(const char *old)
{
	char text[2048] = "";
	size_t size = strnlen(old, sizeof(text));

	memcpy(text, old, size);
	size = LLVMFuzzerMutate((uint8_t *)text, size, sizeof(text));
	/* That is NULL unless the text is still UTF-8. */
	return json_stringn(text, size) ?: json_string("");
}

static json_t *mutate_value(json_t *value, json_t *header)
{
	static const double reals[] = { 0, -1, 1e-300, 0.5, 1e19, 1e308 };

	if (random() % 8 == 0)
		return json_null();
	if (json_is_integer(value))
		return json_integer(mutate_integer(json_integer_value(value)));
	if (json_is_real(value))
		return json_real(
			reals[random() % (sizeof(reals) / sizeof(*reals))]);
	if (json_is_boolean(value))
		return json_boolean(json_is_false(value));
	if (json_is_string(value))
		return mutate_string(json_string_value(value));
	return json_deep_copy(choose(header).value);
}

static void mutate_header(json_t *header)
{
	struct place place = choose(header);
	bool in_array = json_is_array(place.parent);
	int action = random() % 8;

	if (!place.value)
		return;
	if (action == 0 && in_array)
		json_array_remove(place.parent, place.index);
	else if (action == 0)
		json_object_del(place.parent, place.key);
	else if (action <= 2 && in_array)
		json_array_append_new(place.parent,
				      json_deep_copy(place.value));
	else if (in_array)
		json_array_set_new(place.parent, place.index,
				   mutate_value(place.value, header));
	else
		json_object_set_new(place.parent, place.key,
				    mutate_value(place.value, header));
}

/* Puts `header` in place of the file's own. Returns 0 if it does not fit. */
static size_t reseal(uint8_t *file, size_t max_size, const json_t *header)
{
	struct rawpmu_file_prefix *prefix = (void *)file;
	char *text = (char *)(prefix + 1);
	size_t length = json_dumpb(header, NULL, 0, JSON_COMPACT);
	size_t padded = length + -length % RAWPMU_FILE_ALIGNMENT;
	size_t size = sizeof(*prefix) + padded + prefix->data_size;
	uint64_t checksum;

	if (size + sizeof(checksum) > max_size)
		return 0;
	memmove(text + padded, text + prefix->header_size, prefix->data_size);
	memset(text, ' ', padded);
	json_dumpb(header, text, length, JSON_COMPACT);
	prefix->header_size = padded;
	checksum = crc32_z(0, file, size);
	memcpy(file + size, &checksum, sizeof(checksum));
	return size + sizeof(checksum);
}

/* NULL unless the sizes are right and the header is JSON. */
static json_t *header_of(const uint8_t *file, size_t size)
{
	const struct rawpmu_file_prefix *prefix = (const void *)file;

	if (size < sizeof(*prefix) || prefix->header_size > size ||
	    prefix->data_size > size ||
	    sizeof(*prefix) + prefix->header_size + prefix->data_size > size)
		return NULL;
	return json_loadb((const char *)(prefix + 1), prefix->header_size, 0,
			  NULL);
}

size_t LLVMFuzzerCustomMutator(uint8_t *file, size_t size, size_t max_size,
			       unsigned int seed)
{
	const struct rawpmu_file_prefix *prefix = (const void *)file;
	json_t *header;
	size_t sealed;

	srandom(seed);
	/* Now and then, plain damage for the checks that come first. */
	header = random() % 32 ? header_of(file, size) : NULL;
	if (!header)
		return LLVMFuzzerMutate(file, size, max_size);

	if (prefix->data_size && random() % 4 == 0)
		LLVMFuzzerMutate(file + sizeof(*prefix) + prefix->header_size,
				 prefix->data_size, prefix->data_size);
	else
		mutate_header(header);
	sealed = reseal(file, max_size, header);
	json_decref(header);
	return sealed ?: LLVMFuzzerMutate(file, size, max_size);
}
