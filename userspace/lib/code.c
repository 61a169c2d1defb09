// SPDX-License-Identifier: MIT
#include "code.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Adds a NUL. Untouched memory costs nothing, and this reads pipes too. */
static enum rawpmu_status read_file(const char *path,
				    struct rawpmu_bytes *bytes,
				    struct rawpmu_error *error)
{
	const size_t limit = (size_t)RAWPMU_MAX_CODE_MIB << 20;
	enum rawpmu_status status = RAWPMU_OK;
	FILE *file = fopen(path, "rbe");

	if (!file)
		return rawpmu_bad_input(error, "cannot open %s: %m", path);
	bytes->data = calloc(limit + 1, 1);
	if (bytes->data)
		bytes->size = fread(bytes->data, 1, limit + 1, file);
	if (!bytes->data)
		status = rawpmu_no_memory(error);
	else if (ferror(file))
		status = rawpmu_bad_input(error, "cannot read %s: %m", path);
	else if (bytes->size > limit)
		status = rawpmu_bad_input(
			error, "%s is too large: the limit is %d MiB", path,
			RAWPMU_MAX_CODE_MIB);
	fclose(file);
	return status;
}

static enum rawpmu_status load_assembly(const char *path,
					struct rawpmu_bytes *bytes,
					struct rawpmu_error *error)
{
	const size_t mark_size = strlen(BYTE_ORDER_MARK);
	struct rawpmu_bytes file = {};
	enum rawpmu_status status = read_file(path, &file, error);
	const char *source = file.data;

	if (!status && strlen(source) != file.size)
		status = rawpmu_bad_input(
			error,
			"%s is not UTF-8 text; save it as that, or use --code for machine code",
			path);
	if (!status) {
		if (!strncmp(source, BYTE_ORDER_MARK, mark_size))
			source += mark_size;
		status = rawpmu_assemble(source, path, bytes, error);
	}
	free(file.data);
	return status;
}

static enum rawpmu_status load_binary(const char *path,
				      struct rawpmu_bytes *bytes,
				      struct rawpmu_error *error)
{
	enum rawpmu_status status = read_file(path, bytes, error);

	if (!status && !strncmp(bytes->data, ELFMAG, SELFMAG))
		return rawpmu_bad_input(
			error,
			"%s is an ELF file, not bare machine code; extract that with 'objcopy -O binary -j .text'",
			path);
	return status;
}

enum rawpmu_status rawpmu_code_load(const struct rawpmu_code *code,
				    const char *name,
				    struct rawpmu_bytes *bytes,
				    struct rawpmu_error *error)
{
	if (!!code->assembly + !!code->assembly_file + !!code->binary_file > 1)
		return rawpmu_bad_input(
			error, "give only one of --asm, FILE.s and --code");
	if (code->assembly)
		return rawpmu_assemble(code->assembly, name, bytes, error);
	if (code->assembly_file)
		return load_assembly(code->assembly_file, bytes, error);
	if (code->binary_file)
		return load_binary(code->binary_file, bytes, error);
	return RAWPMU_OK;
}
