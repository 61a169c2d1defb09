/* SPDX-License-Identifier: MIT */
/* From what the user gave to machine code. */
#ifndef RAWPMU_LIB_CODE_H
#define RAWPMU_LIB_CODE_H

#include <librawpmu.h>

/* For a source file, an object or bare code; far above any arena. */
#define RAWPMU_MAX_CODE_MIB 64

struct rawpmu_bytes {
	char *data; /* on the heap */
	size_t size;
};

/* `name` stands for inline assembly in messages. No code gives no bytes. */
enum rawpmu_status rawpmu_code_load(const struct rawpmu_code *code,
				    const char *name,
				    struct rawpmu_bytes *bytes,
				    struct rawpmu_error *error);

/* Its two steps. */
enum rawpmu_status rawpmu_assemble(const char *source, const char *name,
				   struct rawpmu_bytes *bytes,
				   struct rawpmu_error *error);
enum rawpmu_status rawpmu_object_text(int fd, const char *name,
				      struct rawpmu_bytes *bytes,
				      struct rawpmu_error *error);

#endif
