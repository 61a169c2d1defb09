// SPDX-License-Identifier: MIT
/* The code as a result file keeps it. */
#include "code.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/error.h"
#include "lib/base/json_text.h"

static enum rawpmu_status keep(json_t *listing, const char *key,
			       const char *text, struct rawpmu_error *error)
{
	if (text && json_object_set_new(listing, key, rawpmu_json_text(text)))
		return rawpmu_no_memory(error);
	return RAWPMU_OK;
}

static enum rawpmu_status
keep_disassembly(json_t *listing, const struct rawpmu_tool_call *objdump,
		 struct rawpmu_error *error)
{
	char *printed;
	enum rawpmu_status status = rawpmu_tool_call(objdump, &printed, error);

	/* Skip objdump's heading, which names a temporary file. */
	if (!status)
		status = keep(listing, "disassembly",
			      strstr(printed, "Disassembly"), error);
	free(printed);
	return status;
}

static enum rawpmu_status keep_snippet(json_t *listing,
				       const struct rawpmu_bytes *body,
				       struct rawpmu_error *error)
{
	struct rawpmu_memfile file = {};
	const struct rawpmu_tool_call objdump = {
		.argv = RAWPMU_WORDS("objdump", "-Dz", "-bbinary",
				     "-mi386:x86-64", "-Mintel", file.path),
		.files = { &file },
	};
	char *hex = calloc(2 * body->size + 1, 1);
	enum rawpmu_status status;

	if (!hex)
		return rawpmu_no_memory(error);
	for (size_t i = 0; i < body->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", (uint8_t)body->data[i]);
	status = keep(listing, "bytes", hex, error);
	free(hex);
	if (!status)
		status = rawpmu_memfile_create(&file, body->data, body->size,
					       error);
	if (!status && body->size)
		status = keep_disassembly(listing, &objdump, error);
	rawpmu_memfile_close(&file);
	return status;
}

/* Disassembles the object: linked code would reveal kernel addresses. */
static enum rawpmu_status keep_function(json_t *listing,
					const struct rawpmu_build *build,
					struct rawpmu_error *error)
{
	const struct rawpmu_tool_call objdump = {
		.argv = RAWPMU_WORDS("objdump", "-dr", "-Mintel",
				     build->object.path),
		.files = { &build->object },
	};
	const struct rawpmu_tool_call cc = { .argv = RAWPMU_WORDS(
						     "cc", "--version") };
	enum rawpmu_status status = keep_disassembly(listing, &objdump, error);
	char *version;

	if (status || !build->flags)
		return status;
	status = rawpmu_tool_call(&cc, &version, error);
	if (!status) {
		version[strcspn(version, "\n")] = '\0';
		status = keep(listing, "compiler", version, error);
	}
	free(version);
	return status ?: keep(listing, "flags", build->flags, error);
}

enum rawpmu_status rawpmu_listing(const struct rawpmu_request *request,
				  const struct rawpmu_bytes *source,
				  const struct rawpmu_build *build,
				  json_t **listing, struct rawpmu_error *error)
{
	bool is_text = request->file && !rawpmu_is_elf(source);

	*listing = json_object();
	if (keep(*listing, "source", is_text ? source->data : request->assembly,
		 error) ||
	    keep(*listing, "init", request->init, error))
		return error->status;
	return request->function ? keep_function(*listing, build, error) :
				   keep_snippet(*listing, &build->body, error);
}
