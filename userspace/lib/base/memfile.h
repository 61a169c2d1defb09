/* SPDX-License-Identifier: MIT */
/* Files for child processes. They are in memory, so none can be left behind. */
#ifndef RAWPMU_LIB_BASE_MEMFILE_H
#define RAWPMU_LIB_BASE_MEMFILE_H

#include <librawpmu.h>

/* A zeroed struct means that there is no file. */
struct rawpmu_memfile {
	int fd; /* above 2, and closed on exec */
	char path[32]; /* valid in any process that inherits `fd` */
};

enum rawpmu_status rawpmu_memfile_create(struct rawpmu_memfile *file,
					 const void *contents, size_t size,
					 struct rawpmu_error *error);
void rawpmu_memfile_close(struct rawpmu_memfile *file);
/* Keeps the file open across exec. Safe in the child of a threaded program. */
void rawpmu_memfile_keep_on_exec(const struct rawpmu_memfile *file);
/*
 * Returns the contents on the heap, with a NUL; or NULL. `length` is optional.
 */
char *rawpmu_memfile_read(const struct rawpmu_memfile *file, size_t *length);

#endif
